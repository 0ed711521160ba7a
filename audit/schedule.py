"""The audits and digests that the worker starts by the clock.

Each is due once the set time has passed of a local day later than the last one done. So a restart catches up, also
after midnight, and a clock change neither skips nor repeats one. A knowledge base that fails holds up no other.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta, tzinfo
from time import monotonic

from django.db import OperationalError, transaction
from django.db.models import Q
from django.utils import timezone

from audit.models import Clock
from kebivo.core.jobs import heartbeat
from kebivo.core.jobs.leases import LeaseLost, abandoned_names, held_names
from kebivo.lib.daily import Daily
from kebivo.lib.errors import Conflict, Refusal
from knowledge.models import KnowledgeBase

WAITS_FOR_AUDIT = timedelta(hours=2)
LAST_NIGHT = timedelta(hours=18)
"""How long before its digest an audit by cron may have run."""
TRIES_ON_A_BUSY_DATABASE = 3
_started_at = monotonic()
logger = logging.getLogger(__name__)


def due_day(at: time | None, *, done: date | None, now: datetime, zone: tzinfo) -> date | None:
    return None if at is None else Daily(at, zone).due_day(done=done, now=now)


def _scheduled() -> list[KnowledgeBase]:
    return list(KnowledgeBase.objects.filter(~Q(audit_at=None) | ~Q(digest_at=None)).select_related("clock"))


def _clock(knowledge_base: KnowledgeBase) -> Clock:
    return getattr(knowledge_base, "clock", None) or Clock()


def _mark_done(knowledge_base: KnowledgeBase, **days: date) -> None:
    Clock.objects.update_or_create(knowledge_base=knowledge_base, defaults=days)


@contextmanager
def _apart(knowledge_base: KnowledgeBase) -> Iterator[None]:
    """A fault is logged and shown, and the loop goes on to the next knowledge base."""
    try:
        yield
    except LeaseLost:
        raise
    except Exception:
        logger.exception("The schedule of %s failed.", knowledge_base)
        heartbeat.note_failure("audit schedule")


def unstarted_clocks(now: datetime) -> dict[KnowledgeBase, dict[str, date]]:
    """Schedules that are new, or that a wrong clock has marked, each with the days to count on from."""
    unstarted: dict[KnowledgeBase, dict[str, date]] = {}
    for kb in _scheduled():
        with _apart(kb):
            if days := _days_to_start_from(kb, now):
                unstarted[kb] = days
    return unstarted


def _days_to_start_from(kb: KnowledgeBase, now: datetime) -> dict[str, date]:
    clock, days = _clock(kb), {}
    if kb.audit_at is not None:
        audits = Daily(kb.audit_at, kb.zone)
        if not audits.is_credible(clock.audit_day, now) and not _audit_day(kb, now):
            days["audit_day"] = audits.latest_day(now)
    if kb.digest_at is not None:
        digests = Daily(kb.digest_at, kb.zone)
        if not digests.is_credible(clock.digest_day, now) and not _digest_day(kb, now):
            days["digest_day"] = digests.latest_day(now)
    return days


def start_clocks(now: datetime | None = None) -> None:
    """From here on a day that is missed is known to be missed, the first one too."""
    for knowledge_base, days in unstarted_clocks(now or timezone.now()).items():
        _mark_done(knowledge_base, **days)


def _audit_day(knowledge_base: KnowledgeBase, now: datetime) -> date | None:
    return due_day(knowledge_base.audit_at, done=_clock(knowledge_base).audit_day, now=now, zone=knowledge_base.zone)


def due_audits(now: datetime) -> list[tuple[KnowledgeBase, date]]:
    due = []
    for kb in _scheduled():
        with _apart(kb):
            if day := _audit_day(kb, now):
                due.append((kb, day))
    return due


def _is_on_this_host(knowledge_base: KnowledgeBase) -> bool:
    try:
        return knowledge_base.open_source().is_reachable()
    except (OSError, ValueError):
        return True  # the audit will record why it can't be read


def audits_for_this_host(now: datetime) -> list[tuple[KnowledgeBase, date]]:
    return [(kb, day) for kb, day in due_audits(now) if _is_on_this_host(kb)]


def run_due_audits(now: datetime | None = None) -> None:
    from audit.reporting.mail import tell_teams

    start_clocks(now)
    due = audits_for_this_host(now or timezone.now())
    # One that killed its worker, as by running out of memory, may do so again. It goes last.
    cut_short = abandoned_names("audit:")
    for knowledge_base, day in sorted(due, key=lambda each: f"audit:{each[0].pk}" in cut_short):
        with _apart(knowledge_base):
            _run_audit(knowledge_base, day, now or timezone.now())
    if due:
        tell_teams(due[0][1])


def _run_audit(knowledge_base: KnowledgeBase, day: date, now: datetime) -> None:
    from audit.context import Audit
    from audit.running import run_audit

    try:
        run_audit(Audit(knowledge_base=knowledge_base, now=now, is_dry=False))
    except Conflict:
        return
    except Refusal as refusal:
        logger.warning("%s", refusal)
        failed = knowledge_base.runs.exclude(problem="").filter(started_at__gte=now - LAST_NIGHT)
        if isinstance(refusal.__cause__, OperationalError) and failed.count() < TRIES_ON_A_BUSY_DATABASE:
            return
    except SystemExit:  # django-q2's time limit, which another try would meet too
        knowledge_base.runs.create(started_at=now, problem="The audit was stopped at the worker's time limit.")
        _mark_done(knowledge_base, audit_day=day)
        raise
    _mark_done(knowledge_base, audit_day=day)


def _digest_day(kb: KnowledgeBase, now: datetime) -> date | None:
    if kb.digest_at is None:
        return None
    digests, done = Daily(kb.digest_at, kb.zone), _clock(kb).digest_day
    day = digests.due_day(done=done, now=now)
    if day is None:
        return None
    set_time = digests.moment(day)
    if (audit_time := _last_audit_time(kb, now)) and audit_time > set_time and now - set_time > WAITS_FOR_AUDIT:
        return None  # it would use up the next digest's audit, so that one covers both
    if digests.is_credible(done, now) or kb.runs.exists() or _is_audit_coming(kb, now):
        return day
    # A schedule that began after the set time has missed no audit.
    return day if kb.created_at <= set_time and now - set_time < WAITS_FOR_AUDIT else None


def _last_audit_time(knowledge_base: KnowledgeBase, now: datetime) -> datetime | None:
    if knowledge_base.audit_at is None:
        return None
    audits = Daily(knowledge_base.audit_at, knowledge_base.zone)
    return audits.moment(audits.latest_day(now))


def _is_audit_coming(knowledge_base: KnowledgeBase, now: datetime) -> bool:
    if f"audit:{knowledge_base.pk}" in held_names("audit:"):
        return True
    return _audit_day(knowledge_base, now) is not None and _is_on_this_host(knowledge_base)


def _set_time(knowledge_base: KnowledgeBase, day: date) -> datetime:
    assert knowledge_base.digest_at is not None
    return Daily(knowledge_base.digest_at, knowledge_base.zone).moment(day)


def _waits_for_audit(knowledge_base: KnowledgeBase, day: date, now: datetime) -> bool:
    """After a restart or a late set-up the audit needs its time too, however long ago the digest was due."""
    since_due = now - max(_set_time(knowledge_base, day), knowledge_base.created_at)
    waited = min(since_due, timedelta(seconds=monotonic() - _started_at))
    return waited < WAITS_FOR_AUDIT and _is_audit_coming(knowledge_base, now)


def due_digests(now: datetime) -> list[tuple[KnowledgeBase, date]]:
    due = []
    for kb in _scheduled():
        with _apart(kb):
            if (day := _digest_day(kb, now)) and not _waits_for_audit(kb, day, now):
                due.append((kb, day))
    return due


def _is_told_already(knowledge_base: KnowledgeBase, day: date, now: datetime) -> bool:
    """Whether last night's audit has been posted, by hand or in a late digest, with no run since."""
    set_time = _set_time(knowledge_base, day)
    expected_from = _last_audit_time(knowledge_base, set_time) or set_time - LAST_NIGHT
    latest = knowledge_base.runs.order_by("pk").last()
    return latest is not None and latest.is_posted and expected_from <= latest.started_at <= now


def post_due_digests(now: datetime | None = None) -> None:
    from audit.reporting.digest_notice import post_digest

    now = now or timezone.now()
    start_clocks(now)
    for knowledge_base, day in due_digests(now):
        with _apart(knowledge_base), transaction.atomic():
            clock, _ = Clock.objects.select_for_update().get_or_create(knowledge_base=knowledge_base)
            if clock.digest_day != day and not _is_told_already(knowledge_base, day, now):
                # The day alone is no key: a clock that was ahead may have used it.
                key = f"digest:{knowledge_base.pk}:{day}:{now:%H%M%S%f}"
                post_digest(knowledge_base, now=now, key=key, may_repeat=False)
            _mark_done(knowledge_base, digest_day=day)
