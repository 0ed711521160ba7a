"""The audits and digests that the worker starts by the clock.

Each is due once its local time has passed on a local day that hasn't had it. So a restart catches up, and a clock
change neither skips nor repeats one.
"""

import logging
from datetime import date, datetime, time, timedelta, tzinfo

from django.db import transaction
from django.utils import timezone

from audit.models import Clock
from kebivo.core.jobs.leases import held_names
from kebivo.lib.errors import Conflict, Refusal
from knowledge.models import KnowledgeBase

WAITS_FOR_AUDIT = timedelta(hours=2)
STARTED_AT = timezone.now()
"""After a restart the audit needs its time too, however long ago the digest was due."""
logger = logging.getLogger(__name__)


def due_day(at: time | None, *, done: date | None, now: datetime, zone: tzinfo) -> date | None:
    local = now.astimezone(zone)
    return local.date() if at is not None and local.time() >= at and (done is None or done < local.date()) else None


def _clock(knowledge_base: KnowledgeBase) -> Clock:
    return getattr(knowledge_base, "clock", None) or Clock()


def due_audits(now: datetime) -> list[tuple[KnowledgeBase, date]]:
    scheduled = KnowledgeBase.objects.exclude(audit_at=None).select_related("clock")
    return [
        (kb, day) for kb in scheduled if (day := due_day(kb.audit_at, done=_clock(kb).audit_day, now=now, zone=kb.zone))
    ]


def audits_for_this_host(now: datetime) -> list[tuple[KnowledgeBase, date]]:
    return [(kb, day) for kb, day in due_audits(now) if kb.open_source().is_reachable()]


def run_due_audits(now: datetime | None = None) -> None:
    from audit.context import Audit
    from audit.reporting.mail import tell_teams
    from audit.running import run_audit

    due = audits_for_this_host(now or timezone.now())
    for knowledge_base, day in due:
        try:
            run_audit(Audit(knowledge_base=knowledge_base, now=now or timezone.now(), is_dry=False))
        except Conflict:
            continue
        except Refusal as refusal:
            logger.warning("%s", refusal)
        Clock.objects.update_or_create(knowledge_base=knowledge_base, defaults={"audit_day": day})
    if due:
        tell_teams(due[0][1])


def due_digests(now: datetime) -> list[tuple[KnowledgeBase, date]]:
    due = []
    for kb in KnowledgeBase.objects.exclude(digest_at=None).select_related("clock"):
        day = due_day(kb.digest_at, done=_clock(kb).digest_day, now=now, zone=kb.zone)
        if day and kb.digest_at and not _is_early(kb, datetime.combine(day, kb.digest_at, kb.zone), now):
            due.append((kb, day))
    return due


def _is_early(knowledge_base: KnowledgeBase, set_time: datetime, now: datetime) -> bool:
    """Whether "the audit didn't run" would be a false alarm: it was only just set up, or is about to finish."""
    if knowledge_base.created_at > set_time and not knowledge_base.runs.exists():
        return True
    is_running = f"audit:{knowledge_base.pk}" in held_names("audit:")
    is_coming = is_running or any(kb == knowledge_base for kb, _ in audits_for_this_host(now))
    return is_coming and now - max(set_time, min(STARTED_AT, now)) < WAITS_FOR_AUDIT


def post_due_digests(now: datetime | None = None) -> None:
    from audit.reporting.digest_notice import post_digest

    now = now or timezone.now()
    for knowledge_base, day in due_digests(now):
        posted_at = _clock(knowledge_base).posted_at
        # Someone has already sent today's by hand, and there has been no run since.
        is_sent = posted_at and posted_at.astimezone(knowledge_base.zone).date() == day
        with transaction.atomic():
            if not is_sent or knowledge_base.runs.filter(is_posted=False).exists():
                post_digest(knowledge_base, now=now, key=f"digest:{knowledge_base.pk}:{day}", may_repeat=False)
            Clock.objects.update_or_create(knowledge_base=knowledge_base, defaults={"digest_day": day})
