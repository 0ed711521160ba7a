"""Holds the gaps near an edit against the notes again, and passes on those that an agent is to be asked."""

import logging
import time
from collections.abc import Callable
from functools import cache

from django.db import InterfaceError, OperationalError
from django.utils import timezone

from audit.fixes.edits import states
from audit.fixes.edits.agents import agent_of, earlier_replies
from audit.fixes.edits.facts import phrase_for
from audit.fixes.edits.lines import Line, bearing_on
from audit.fixes.edits.nearest import pick_gaps
from audit.fixes.edits.queue import due_bases, due_edits
from audit.fixes.edits.texts import lines_in
from audit.models import Recheck
from feedback.coverage.working import AT_ONCE, SECONDS, read_the_rest, verdicts_on
from kebivo.core.agents.asking import as_kept
from kebivo.core.jobs.leases import LeaseLost
from kebivo.core.models import Agent
from knowledge.coverage.readers import open_readers
from knowledge.coverage.verdicts import CANDIDATES, Coverage, Readers
from knowledge.models import KnowledgeBase
from knowledge.search.excerpts import Excerpt
from knowledge.search.stored_library import StoredLibrary

WAITS_FOR_A_MODEL = 60
logger = logging.getLogger(__name__)


def check_edits() -> None:
    for knowledge_base in due_bases():
        model, readers = open_readers(is_dry=False, patience=WAITS_FOR_A_MODEL)
        if read_the_rest(knowledge_base, model):
            pick_gaps(knowledge_base, due_edits().filter(knowledge_base=knowledge_base), model)
            _read_some(knowledge_base, StoredLibrary(knowledge_base, model), readers)


def _read_some(knowledge_base: KnowledgeBase, library: StoredLibrary, readers: Readers) -> None:
    """What a person waits for goes first, and then the most asked, which so get the day's questions."""
    waiting = Recheck.objects.filter(stage=Recheck.Stage.READING, edit__knowledge_base=knowledge_base)
    ranked = waiting.select_related("edit", "group__project").order_by(
        "-is_requested", "-group__occurrence_count", "pk"
    )
    lines_at: Callable[[str], list[Line]] = cache(
        lambda path: [line for note in knowledge_base.notes.filter(path=path) for line in lines_in(note)]
    )
    deadline = time.monotonic() + SECONDS
    while time.monotonic() < deadline and (rows := list(ranked[:AT_ONCE])):
        questions = [row.group.question for row in rows]
        found = library.find(questions, most=CANDIDATES)
        for row, passages, result in zip(rows, found, verdicts_on(questions, found, readers), strict=True):
            try:
                _read(row, lines_at(row.edit.path), passages, result, readers)
            except (OperationalError, InterfaceError, LeaseLost):
                raise
            except Exception as error:  # one bad note or question must block no other
                logger.error("Holding a gap against an edit failed with %s.", type(error).__name__)
                _save(row, states.UNSURE, [])


def _read(row: Recheck, lines: list[Line], found: list[Excerpt], result: Coverage, readers: Readers) -> None:
    is_covered = result.verdict == "covered" and result.notes[0].passage.path == row.edit.path
    passage = _closest_passage(row.edit.path, result, found)
    lines = bearing_on(row.group.question, lines, passage=passage, is_covered=is_covered, ranker=readers.ranker)
    _save(row, _coverage(result, lines, is_by_this_note=is_covered), lines)


def _closest_passage(path: str, result: Coverage, found: list[Excerpt]) -> str:
    passages = [*(quote.passage for quote in result.notes), *found]
    return next((each.text for each in passages if each.path == path), "")


def _coverage(result: Coverage, lines: list[Line], *, is_by_this_note: bool) -> str:
    """The edit gets the credit only where it changed the lines that cover the question."""
    if result.verdict != "covered":
        return states.UNCOVERED if result.verdict == "uncovered" else states.UNSURE
    if not (lines and lines[0].is_changed):
        return states.COVERED_BEFORE
    return states.COVERS if is_by_this_note else states.UNSURE


def _save(row: Recheck, coverage: str, lines: list[Line]) -> None:
    """An update, so that a row which an erasure has deleted meanwhile stays away."""
    group = row.group
    agent, earlier = agent_of(group, list(Agent.objects.all())), earlier_replies(group)
    is_asked = agent is not None and (row.is_requested or group.project.ask_after_edits)
    Recheck.objects.filter(pk=row.pk).update(
        stage=Recheck.Stage.ASKING if is_asked else Recheck.Stage.DONE,
        coverage=coverage,
        lines=lines,
        agent=agent,
        outcome=states.NOT_ASKED if agent else "",
        before=as_kept(earlier[0]) if earlier else "",
        reply="",
        cause="",
        phrase="" if coverage == states.UNCOVERED else phrase_for(group.question, lines, earlier=earlier),
        checked_at=timezone.now(),
        occurrence_count=group.occurrence_count,
    )
