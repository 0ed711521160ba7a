"""Stores the work that `suggesting` gives each open gap, so that lists, exports and the API read it in one query.

The risk is a stored "Write" that has stopped being true. So the gaps that have a verdict, or are next to get one, are
worked out again as soon as anything changes that the work rests on. The others can only be "Look" or "Correct", and
are worked out once a day. While a gap awaits a new verdict, it keeps its work unless a passage on its subject is new.
"""

import hashlib
import logging
import time
from collections import defaultdict
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from django.db import IntegrityError, InterfaceError, OperationalError
from django.db.models import Count, Exists, Func, Max, OuterRef, QuerySet, Sum, TextField, Value
from django.db.models.functions import Cast, Coalesce
from django.utils import timezone

from audit.fixes.mending import mendings_of, stamp_of_edits
from audit.fixes.suggesting import (
    CONFLICT,
    Diagnosis,
    Place,
    Standing,
    diagnose,
    is_being_read,
    place_of,
    standing_from,
)
from audit.models import Finding
from feedback.coverage.gaps import pressing_wordings
from feedback.coverage.models import GapVerdict
from feedback.gaps.grouping.reports import pending_reports
from feedback.gaps.models import Cause, Denial, Fingerprint, GapGroup, GapWork
from feedback.write_next.agents_teams import settle_agents_teams, teams_of_agents
from kebivo.core.blanking import REMOVED
from kebivo.core.jobs.leases import LeaseLost
from kebivo.core.models import Project
from knowledge.models import KnowledgeBase, Note, knowledge_base_for
from knowledge.search.readiness import stamp_of
from knowledge.search.retrieval import Match, Question, search

SECONDS = 5
"""Short, since new reports wait for the same worker."""
AT_ONCE = 100
RESTS_ON = (
    *("pk", "search_model", "group__occurrence_count", "group__assignee", "denial__id"),
    *("verdict__stamp", "verdict__shortlist", "verdict__verdict", "verdict__tier"),
)
"""Of a gap's lead wording."""
STORED = ["kind", "cause", "note", "passage", "heading", "line", "closest", "day", "notes_stamp", "gap_stamp"]
BY_VERDICT = (Cause.UNCOVERED, Cause.MISSED, Cause.UNSURE)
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
        stamp_of_edits(base),
        project.route_by_note and teams_of_agents(),
    )
    return _Basis(project, base, day, hashlib.sha256(repr(facts).encode()).hexdigest()[:32])


def _conflicts(knowledge_base: KnowledgeBase) -> QuerySet[Finding]:
    return Finding.objects.listed().filter(knowledge_base=knowledge_base, code=CONFLICT)


def _leads(project: Project) -> QuerySet[Fingerprint]:
    parts = [Coalesce(Cast(name, TextField()), Value(""), output_field=TextField()) for name in RESTS_ON]
    leads = Fingerprint.objects.filter(is_lead=True, group__is_unfinished=True, group__project=project)
    # Concat nests its parts, which is too deep for SQLite's parser.
    leads = leads.annotate(gap_stamp=Func(*parts, template="(%(expressions)s)", arg_joiner=" || ' ' || "))
    return leads.select_related("group__work", "verdict", "denial__note").defer("vector")


def _due(basis: _Basis) -> list[QuerySet[Fingerprint]]:
    """Lead wordings, the more pressing set first."""
    leads = _leads(basis.project)
    works = GapWork.objects.filter(pk=OuterRef("group"))
    old = GapGroup.objects.unfinished().filter(project=basis.project).exclude(work__day=basis.day)
    has_lead = Exists(Fingerprint.objects.filter(group=OuterRef("pk"), is_lead=True))
    due: list[QuerySet[Fingerprint]] = [leads.filter(group__in=old.filter(has_lead).values("pk")[:AT_ONCE])]
    if basis.knowledge_base:
        judged = GapVerdict.objects.filter(knowledge_base=basis.knowledge_base).values("pk")
        changed = leads.filter(~Exists(works.filter(notes_stamp=basis.stamp, gap_stamp=OuterRef("gap_stamp"))))
        denied = changed.filter(pk__in=Denial.objects.values("wording"))
        due[:0] = [changed.filter(pk__in=judged), changed.filter(pressing_wordings(basis.project.pk)), denied]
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


def store_work_of(group: GapGroup) -> None:
    """At once, after a person has changed what it rests on."""
    if wordings := list(_leads(group.project).filter(group=group)):
        _store(wordings, _basis_of(group.project))


def _store_a_batch(basis: _Basis) -> bool:
    """Returns whether there was one."""
    if wordings := next(filter(None, (list(each[:AT_ONCE]) for each in _due(basis))), None):
        _store(wordings, basis)
    return bool(wordings)


def _store(wordings: list[Fingerprint], basis: _Basis) -> None:
    rows = [_row(*pair, basis) for pair in zip(wordings, _diagnose_all_that_can_be(wordings, basis), strict=True)]
    with suppress(IntegrityError):  # a note or a team has just been deleted
        GapWork.objects.bulk_create(rows, update_conflicts=True, unique_fields=["group"], update_fields=STORED)
        # In transactions of its own: a merge locks a gap before its work, so the reverse order could deadlock.
        settle_agents_teams(basis.project, [row.group_id for row in rows])


def _work_to_keep(wording: Fingerprint, diagnosis: Diagnosis) -> GapWork | None:
    """With no `closest`, the edited notes are still being read, so nobody can tell yet what they bear on."""
    earlier: GapWork | None = getattr(wording.group, "work", None)
    if not (earlier and diagnosis.awaits_verdict and earlier.cause in BY_VERDICT):
        return None
    is_write_on_a_stale_note = (earlier.cause, diagnosis.cause) == (Cause.UNCOVERED, Cause.STALE)
    has_nothing_new = diagnosis.cause == Cause.UNCHECKED or is_write_on_a_stale_note
    return earlier if has_nothing_new and diagnosis.closest in ("", earlier.closest) else None


def _row(wording: Fingerprint, diagnosis: Diagnosis, basis: _Basis) -> GapWork:
    row = GapWork(group_id=wording.group_id, kind=diagnosis.work, cause=diagnosis.cause, closest=diagnosis.closest)
    row.day, row.notes_stamp, row.gap_stamp = basis.day, basis.stamp, wording.gap_stamp  # type: ignore[attr-defined]
    match = diagnosis.match
    if kept := _work_to_keep(wording, diagnosis):
        for name in ("kind", "cause", "note_id", "passage_id", "heading", "line", "closest"):
            setattr(row, name, getattr(kept, name))
        if match and (match.note.pk, match.passage.heading) != (kept.note_id, kept.heading):
            match = None
    if match:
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
    conflicts = list(_conflicts(knowledge_base))
    notes: dict[int, Note] = {}  # one of each, so that its age is worked out once
    read: dict[Fingerprint, tuple[list[Place], str, bool]] = {}
    stamp = "" if is_being_read(knowledge_base) else stamp_of(knowledge_base)
    found = _search(wordings, knowledge_base)
    for wording in wordings:
        verdict = getattr(wording, "verdict", None)
        if wording not in found or (verdict and verdict.knowledge_base_id != knowledge_base.pk):
            verdict = None
        standing = standing_from(verdict, knowledge_base, stamp) if verdict else Standing()
        matches = standing.matches or found.get(wording, [])
        places = [
            place_of(each._replace(note=notes.setdefault(each.note.pk, each.note)), conflicts) for each in matches
        ]
        read[wording] = places, standing.verdict, bool(verdict) and not standing.verdict
    mendings = mendings_of(
        {each.group: places[0].match.note if places else None for each, (places, *_) in read.items()}
    )
    diagnoses = []
    for wording, (places, said, awaits) in read.items():
        diagnosis = diagnose(wording.group, places, said, mendings[wording.group], getattr(wording, "denial", None))
        closest = _digest_of(found.get(wording, [])) if stamp or not awaits else ""
        diagnoses.append(diagnosis._replace(closest=closest, awaits_verdict=awaits))
    return diagnoses


def _digest_of(matches: list[Match]) -> str:
    texts = sorted((each.note.pk, each.passage.heading, each.passage.text) for each in matches if each.is_on_topic)
    return hashlib.sha256(repr(texts).encode()).hexdigest()[:32]


def _search(wordings: list[Fingerprint], knowledge_base: KnowledgeBase) -> dict[Fingerprint, list[Match]]:
    """The closest passages by stored vectors, as on a gap's page. An erased wording is left out."""
    from kebivo.nlp.embeddings import unpacked

    by_model: dict[str, dict[Fingerprint, Question]] = defaultdict(dict)
    for each in wordings:
        if each.group.question != REMOVED:
            vector = unpacked([bytes(each.search_vector)])[0] if each.search_vector else None
            by_model["" if vector is None else each.search_model][each] = Question(each.group.question, vector)
    found: dict[Fingerprint, list[Match]] = {}
    for model, questions in by_model.items():
        found |= zip(questions, search(knowledge_base, list(questions.values()), model=model), strict=True)
    return found
