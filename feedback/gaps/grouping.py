"""Puts reports into groups, a batch at a time. A batch and all that follows from it commit together."""

import logging
import time
from itertools import groupby

from django.db import InterfaceError, OperationalError, transaction
from django.db.models import QuerySet
from django.utils import timezone

from feedback.gaps import wording
from feedback.gaps.batch import Batch
from feedback.gaps.models import Fingerprint, GapGroup, Report
from kebivo.core.agents.probes import Probes
from kebivo.core.bulk import update_rows
from kebivo.core.models import Project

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


@transaction.atomic
def _group_live(reports: list[Report]) -> None:
    project = _lock(reports[0].project_id)
    waiting = set(pending_reports().filter(pk__in=[report.pk for report in reports]).values_list("pk", flat=True))
    reports = [report for report in reports if report.pk in waiting]
    probes = Probes.since(min((report.created_at for report in reports), default=timezone.now()))
    for report in reports:
        is_test = probes.covers(report.conversation_id, report.agent_id, report.question, report.created_at.timestamp())
        report.state = Report.State.TEST if is_test else Report.State.PENDING
    _group(project, [report for report in reports if report.state != Report.State.TEST], is_live=True)
    update_rows(reports, ["state", "group", "fingerprint"])


@transaction.atomic
def group_imported(project: Project, reports: list[Report]) -> int:
    """Store past reports, already grouped, telling nobody and reopening nothing. Returns how many were new."""
    project = _lock(project.pk)
    stored = project.reports.exclude(import_key="").filter(import_key__in=[report.import_key for report in reports])
    known = set(stored.values_list("import_key", flat=True))
    reports = [report for report in reports if report.import_key not in known]
    _group(project, reports, is_live=False)
    Report.objects.bulk_create(reports)
    return len(reports)


def _lock(project_id: object) -> Project:
    """One batch at a time for each project. The lock is the weak kind, so intake goes on beside it."""
    return Project.objects.select_for_update(no_key=True).get(pk=str(project_id))


def _group(project: Project, reports: list[Report], *, is_live: bool) -> None:
    digests = [wording.fingerprint(report.event_type, report.question) for report in reports]
    known = Fingerprint.objects.filter(project=project, version=wording.VERSION, digest__in=set(digests))
    fingerprints = {fingerprint.digest: fingerprint for fingerprint in known}
    locked = GapGroup.objects.select_for_update(no_key=True).order_by("pk")
    batch = Batch(project, list(locked.filter(pk__in={each.group_id for each in fingerprints.values()})))
    for report, digest in zip(reports, digests, strict=True):
        if digest not in fingerprints:
            fingerprints[digest] = batch.add_wording(report, digest, batch.open_group(report))
        batch.add_report(report, fingerprints[digest], is_live=is_live)
    batch.save()
