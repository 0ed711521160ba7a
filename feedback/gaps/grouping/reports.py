"""Puts reports into groups, a batch at a time. A batch and all that follows from it commit together."""

import logging
import time
from collections.abc import Callable, Iterable
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from django.db import InterfaceError, OperationalError, transaction
from django.db.models import QuerySet

from feedback.gaps.closest_notes import Search, notes_to_route_by, search_notes, subject_of_report
from feedback.gaps.found import mark_repeats
from feedback.gaps.grouping.batch import Batch
from feedback.gaps.grouping.fingerprints import VERSIONS, fingerprint, first_fingerprint
from feedback.gaps.grouping.question_model import question_model
from feedback.gaps.grouping.renewing import renew_if_few
from feedback.gaps.locking import lock_project
from feedback.gaps.models import EventType, Fingerprint, GapGroup, Report
from feedback.gaps.models.reports import conversations_reported
from feedback.gaps.rules import router_of
from kebivo.core.agents.probes import Probes
from kebivo.core.bulk import update_rows
from kebivo.core.llm.embeddings import workers_model
from kebivo.core.models import Project

if TYPE_CHECKING:
    from feedback.gaps.grouping.matching import Matcher
    from kebivo.nlp.embeddings import Model

BATCH_SIZE = 500
TURN_SECONDS = 30
logger = logging.getLogger(__name__)


def pending_reports() -> QuerySet[Report]:
    return Report.objects.filter(state=Report.State.PENDING).order_by("id")


def group_pending() -> None:
    deadline, skipped = time.monotonic() + TURN_SECONDS, list[Report]()
    while time.monotonic() < deadline:
        reports = list(pending_reports().exclude(pk__in=[report.pk for report in skipped])[:BATCH_SIZE])
        if not reports:
            break
        reports.sort(key=lambda report: report.project_id)
        for _, of_project in groupby(reports, key=lambda report: report.project_id):
            skipped += _group_all_that_can_be(list(of_project))
    if skipped:
        raise RuntimeError(f"These reports could not be grouped: {', '.join(str(r.pk) for r in skipped[:10])}")


def _group_all_that_can_be(reports: list[Report]) -> list[Report]:
    """Halves a batch that fails until the report at fault is alone, and returns those."""
    try:
        _group_live(reports)
    except (OperationalError, InterfaceError):
        raise
    except Exception as error:
        if len(reports) == 1:
            logger.error("Grouping report %s failed with %s.", reports[0].pk, type(error).__name__)
            return reports
        half = len(reports) // 2
        return _group_all_that_can_be(reports[:half]) + _group_all_that_can_be(reports[half:])
    return []


def _group_live(reports: list[Report]) -> None:
    project = Project.objects.get(pk=reports[0].project_id)
    probes = Probes.since(min(report.created_at for report in reports))
    tests = {
        r.pk
        for r in reports
        if probes.covers_report(r.conversation_id, r.agent_id, r.question, r.created_at.timestamp())
    }
    prepared = _prepare(project, [report for report in reports if report.pk not in tests], workers_model)
    with transaction.atomic():
        project = lock_project(project.pk)
        waiting = set(pending_reports().filter(pk__in=[report.pk for report in reports]).values_list("pk", flat=True))
        reports = [report for report in reports if report.pk in waiting]
        for report in reports:
            report.state = Report.State.TEST if report.pk in tests else Report.State.PENDING
        mark_repeats(project, reports)
        _group(project, [report for report in reports if report.state == Report.State.PENDING], prepared, is_live=True)
        update_rows(reports, ["state", "group", "fingerprint"])
        _tell_of_conversations(reports)


def group_imported(project: Project, reports: list[Report], model: "Model | None" = None) -> int:
    """Store past reports, already grouped, telling nobody and reopening nothing. Returns how many were new."""
    prepared = _prepare(project, reports, lambda: model)
    with transaction.atomic():
        project = lock_project(project.pk)
        stored = project.reports.exclude(import_key="").filter(import_key__in=[r.import_key for r in reports])
        known = set(stored.values_list("import_key", flat=True))
        reports = [report for report in reports if report.import_key not in known]
        _group(project, reports, prepared, is_live=False)
        Report.objects.bulk_create(reports)
        _tell_of_conversations(reports)
    return len(reports)


def _tell_of_conversations(reports: list[Report]) -> None:
    if ids := {report.conversation_id for report in reports if report.source != Report.Source.FOUND} - {""}:
        conversations_reported.send(Report, conversation_ids=ids)


def _known(project: Project, digests: Iterable[str]) -> QuerySet[Fingerprint]:
    return Fingerprint.objects.filter(project=project, version__in=VERSIONS, digest__in=set(digests))


def _digests(project: Project, reports: list[Report]) -> list[str]:
    """For each report, the digest under which its wording is stored, or will be."""
    pairs = [(first_fingerprint(r.event_type, r.question), fingerprint(r.event_type, r.question)) for r in reports]
    stored = set(_known(project, (first for first, now in pairs if first != now)).values_list("digest", flat=True))
    return [first if first in stored else now for first, now in pairs]


class _Prepared(NamedTuple):
    """All that takes a model, worked out before the project is locked."""

    matcher: "Matcher | None"
    search: Search | None


def _prepare(project: Project, reports: list[Report], get_model: "Callable[[], Model | None]") -> _Prepared:
    matcher = _matcher(project, reports, get_model)
    if (knowledge_base := notes_to_route_by(project)) is None:
        return _Prepared(matcher, None)
    router, digests = router_of(project), _digests(project, reports)
    known = set(_known(project, digests).values_list("digest", flat=True))
    subjects: dict[str, str] = {}
    for report, digest in zip(reports, digests, strict=True):
        if digest not in known and router.route(report.tags, report.event_type).is_fallback:
            subjects.setdefault(digest, subject_of_report(report.question, report.correction))
    embedded = dict(zip(matcher.questions, matcher.search_vectors, strict=True)) if matcher else {}
    return _Prepared(matcher, search_notes(knowledge_base, subjects, get_model() if subjects else None, embedded))


def _matcher(project: Project, reports: list[Report], get_model: "Callable[[], Model | None]") -> "Matcher | None":
    if project.grouping != Project.Grouping.SIMILAR or not (sentence_model := get_model()):
        return None
    if not (model := question_model(sentence_model)) or not renew_if_few(project, model, most=BATCH_SIZE):
        return None
    from feedback.gaps.grouping.matching import Matcher

    reports = [report for report in reports if report.event_type == EventType.GAP]
    gaps = dict(zip(_digests(project, reports), (report.question for report in reports), strict=True))
    known = set(_known(project, gaps).values_list("digest", flat=True))
    new = {digest: question for digest, question in gaps.items() if digest not in known}
    return Matcher(project.pk, model, new) if new else None


def _group(project: Project, reports: list[Report], prepared: _Prepared, *, is_live: bool) -> None:
    matcher, digests = prepared.matcher, _digests(project, reports)
    fingerprints = {each.digest: each for each in _known(project, digests).only("digest", "group", "question")}
    wanted = {each.group_id for each in fingerprints.values()} | (matcher.read_candidates() if matcher else set())
    groups = list(GapGroup.objects.select_for_update(no_key=True).order_by("pk").filter(pk__in=wanted))
    batch = Batch(project, groups, digests=digests, search=prepared.search)
    for report, digest in zip(reports, digests, strict=True):
        if digest not in fingerprints and matcher and digest in matcher.places:
            joins = matcher.group_for(digest, report.question, batch.joinable)
            fingerprints[digest] = batch.add_wording(report, digest, joins=joins)
            matcher.place(fingerprints[digest])
        elif digest not in fingerprints:
            fingerprints[digest] = batch.add_wording(report, digest, joins=None)
        batch.add_report(report, fingerprints[digest], is_live=is_live)
    batch.save()
    if matcher:
        matcher.save_likenesses()
