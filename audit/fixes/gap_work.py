"""Stores the work that `suggesting` gives each open gap, so that lists, exports and the API read it in one query.

The risk is a stored "Write" that has stopped being true. So the gaps that have a verdict, or are next to get one, are
worked out again as soon as anything changes that the work rests on. The others can only be "Look" or "Correct", and
are worked out once a day.
"""

import hashlib
import logging
import time
from collections import defaultdict
from contextlib import suppress
from datetime import date
from typing import NamedTuple
from uuid import UUID

from django.db import IntegrityError, InterfaceError, OperationalError
from django.db.models import Count, Exists, Func, Max, OuterRef, Q, QuerySet, Sum, TextField, Value
from django.db.models.functions import Cast, Coalesce
from django.utils import timezone

from audit.fixes.edits.states import ANSWERED
from audit.fixes.suggesting import (
    CONFLICT,
    Diagnosis,
    Standing,
    diagnose,
    has_passed_since_asked,
    is_being_read,
    latest_result,
    place_of,
    standing_from,
)
from audit.models import Finding, Fix, Recheck, TestResult
from feedback.coverage.gaps import pressing_wordings
from feedback.coverage.models import GapVerdict
from feedback.gaps.grouping.reports import pending_reports
from feedback.gaps.models import Cause, Fingerprint, GapGroup, GapWork
from feedback.write_next.agents_teams import settle_agents_teams, teams_of_agents
from kebivo.core.blanking import REMOVED
from kebivo.core.jobs.leases import LeaseLost
from kebivo.core.models import Project
from knowledge.models import KnowledgeBase, Note, knowledge_base_for
from knowledge.search.readiness import stamp_of

SECONDS = 5
"""Short, since new reports wait for the same worker."""
AT_ONCE = 100
RESTS_ON = (
    *("pk", "search_model", "group__occurrence_count", "group__assignee"),
    *("verdict__stamp", "verdict__shortlist", "verdict__verdict", "verdict__tier"),
)
"""Of a gap's lead wording."""
STORED = ["kind", "cause", "note", "passage", "heading", "line", "day", "notes_stamp", "gap_stamp"]
logger = logging.getLogger(__name__)


class _Basis(NamedTuple):
    project: Project
    knowledge_base: KnowledgeBase | None
    day: date
    stamp: str


def _basis_of(project: Project) -> _Basis:
    if (base := knowledge_base_for(project.pk)) is None:
        return _Basis(project, None, date.min, "")
    day = timezone.now().astimezone(base.zone).date()
    facts = (
        (base.pk, base.indexed_at, base.stale_limits, stamp_of(base), day),
        _conflicts(base).aggregate(Count("pk"), Sum("pk")),
        base.confirmations.aggregate(Count("pk"), Max("pk")),
        base.runs.aggregate(Max("pk")),
        _answered_after_edits().filter(edit__knowledge_base=base).aggregate(Count("pk"), Max("checked_at")),
        project.route_by_note and teams_of_agents(),
    )
    return _Basis(project, base, day, hashlib.sha256(repr(facts).encode()).hexdigest()[:32])


def _conflicts(knowledge_base: KnowledgeBase) -> QuerySet[Finding]:
    return Finding.objects.listed().filter(knowledge_base=knowledge_base, code=CONFLICT)


def _due(basis: _Basis) -> list[QuerySet[Fingerprint]]:
    """Lead wordings, the more pressing set first."""
    parts = [Coalesce(Cast(name, TextField()), Value(""), output_field=TextField()) for name in RESTS_ON]
    leads = Fingerprint.objects.filter(is_lead=True, group__is_unfinished=True, group__project=basis.project)
    # Concat nests its parts, which is too deep for SQLite's parser.
    leads = leads.annotate(gap_stamp=Func(*parts, template="(%(expressions)s)", arg_joiner=" || ' ' || "))
    works = GapWork.objects.filter(pk=OuterRef("group"))
    old = GapGroup.objects.unfinished().filter(project=basis.project).exclude(work__day=basis.day)
    has_lead = Exists(Fingerprint.objects.filter(group=OuterRef("pk"), is_lead=True))
    due: list[QuerySet[Fingerprint]] = [leads.filter(group__in=old.filter(has_lead).values("pk")[:AT_ONCE])]
    if basis.knowledge_base:
        judged = GapVerdict.objects.filter(knowledge_base=basis.knowledge_base).values("pk")
        changed = leads.filter(~Exists(works.filter(notes_stamp=basis.stamp, gap_stamp=OuterRef("gap_stamp"))))
        due[:0] = [changed.filter(pk__in=judged), changed.filter(pressing_wordings(basis.project.pk))]
    return due


def _bases() -> list[_Basis]:
    has_gaps = Exists(GapGroup.objects.unfinished().filter(project=OuterRef("pk")))
    return [_basis_of(project) for project in Project.objects.filter(has_gaps)]


def is_work_due() -> bool:
    """New reports are grouped and routed first."""
    return not pending_reports().exists() and any(each.exists() for basis in _bases() for each in _due(basis))


def store_work() -> None:
    """Each project gets a batch in its turn, so that a large one keeps no other waiting."""
    deadline, bases = time.monotonic() + SECONDS, _bases()
    while bases and time.monotonic() < deadline:
        bases = [basis for basis in bases if _store_a_batch(basis)]


def _store_a_batch(basis: _Basis) -> bool:
    """Returns whether there was one."""
    batches = (list(each.select_related("group", "verdict").defer("vector")[:AT_ONCE]) for each in _due(basis))
    if not (wordings := next(filter(None, batches), None)):
        return False
    rows = [_row(*pair, basis) for pair in zip(wordings, _diagnose_all_that_can_be(wordings, basis), strict=True)]
    with suppress(IntegrityError):  # a note or a team has just been deleted
        GapWork.objects.bulk_create(rows, update_conflicts=True, unique_fields=["group"], update_fields=STORED)
        # In transactions of its own: a merge locks a gap before its work, so the reverse order could deadlock.
        settle_agents_teams(basis.project, [row.group_id for row in rows])
    return True


def _row(wording: Fingerprint, diagnosis: Diagnosis, basis: _Basis) -> GapWork:
    row = GapWork(group_id=wording.group_id, kind=diagnosis.work, cause=diagnosis.cause)
    row.day, row.notes_stamp, row.gap_stamp = basis.day, basis.stamp, wording.gap_stamp  # type: ignore[attr-defined]
    if match := diagnosis.match:
        row.note_id, row.passage_id = match.note.pk, match.passage.pk
        row.heading, row.line = match.passage.heading, match.passage.line
    return row


def _diagnose_all_that_can_be(wordings: list[Fingerprint], basis: _Basis) -> list[Diagnosis]:
    if basis.knowledge_base is None:
        return [Diagnosis(Cause.NO_NOTES)] * len(wordings)
    try:
        return _diagnose(wordings, basis.knowledge_base)
    except (OperationalError, InterfaceError, LeaseLost):
        raise
    except Exception as error:
        if len(wordings) > 1:
            return [_diagnose_all_that_can_be([each], basis)[0] for each in wordings]
        logger.error("Finding the work of gap %s failed with %s.", wordings[0].group_id, type(error).__name__)
        return [Diagnosis(Cause.UNCHECKED)]


def _diagnose(wordings: list[Fingerprint], knowledge_base: KnowledgeBase) -> list[Diagnosis]:
    conflicts, answered = list(_conflicts(knowledge_base)), _answered([each.group for each in wordings])
    notes: dict[int, Note] = {}  # one of each, so that its age is worked out once
    diagnoses = []
    for wording, standing in zip(wordings, _standings(wordings, knowledge_base), strict=True):
        matches = [each._replace(note=notes.setdefault(each.note.pk, each.note)) for each in standing.matches]
        places, group = [place_of(match, conflicts) for match in matches], wording.group
        diagnoses.append(diagnose(group, places, standing.verdict, is_answered=group.pk in answered))
    return diagnoses


def _standings(wordings: list[Fingerprint], knowledge_base: KnowledgeBase) -> list[Standing]:
    """As on a gap's page, one that has no verdict gets the closest passages by stored vectors."""
    from kebivo.nlp.embeddings import unpacked
    from knowledge.search.retrieval import Question, search

    stamp = "" if is_being_read(knowledge_base) else stamp_of(knowledge_base)
    standings = dict.fromkeys(wordings, Standing())
    unplaced: dict[str, dict[Fingerprint, Question]] = defaultdict(dict)
    for each in wordings:
        if each.group.question == REMOVED:
            continue
        if (verdict := getattr(each, "verdict", None)) and verdict.knowledge_base_id == knowledge_base.pk:
            standings[each] = standing_from(verdict, knowledge_base, stamp)
        if not standings[each].matches:
            vector = unpacked([bytes(each.search_vector)])[0] if each.search_vector else None
            unplaced["" if vector is None else each.search_model][each] = Question(each.group.question, vector)
    for model, questions in unplaced.items():
        for each, matches in zip(questions, search(knowledge_base, list(questions.values()), model=model), strict=True):
            standings[each] = standings[each]._replace(matches=matches)
    return list(standings.values())


def _answered(groups: list[GapGroup]) -> set[UUID]:
    results: dict[UUID, list[TestResult | None]] = defaultdict(list)
    ids = {group.pk for group in groups}
    for fix in Fix.objects.filter(Q(group__in=ids) | Q(group__merged_into__isnull=False), is_nightly=True):
        if (pk := fix.group.survivor.pk) in ids:
            results[pk].append(latest_result(fix))
    rechecks = _answered_after_edits().filter(group__in=ids).select_related("group")
    after_edits = {row.group_id for row in rechecks if not row.is_overtaken}
    return after_edits | {group.pk for group in groups if has_passed_since_asked(group, results[group.pk])}


def _answered_after_edits() -> QuerySet[Recheck]:
    return Recheck.objects.recent().filter(stage=Recheck.Stage.DONE, outcome=ANSWERED)
