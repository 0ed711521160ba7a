"""Posts the five lines."""

from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction

from audit.models import Clock, Run
from audit.reporting import digest_period
from audit.reporting.digest import Line, as_text
from kebivo.core.links import console_url
from kebivo.core.notifications.outbox import Notice, queue_notice
from kebivo.lib.text import iso, one_line
from knowledge.models import KnowledgeBase

LONGEST_DAY = timedelta(hours=25)


@transaction.atomic
def post_digest(knowledge_base: KnowledgeBase, *, now: datetime, key: str, may_repeat: bool) -> list[Line]:
    """Queue the digest of all runs since the last one. Without `may_repeat`, a run already posted is no news."""
    Clock.objects.update_or_create(knowledge_base=knowledge_base, defaults={"posted_at": now})
    latest = knowledge_base.runs.order_by("pk").last()
    if (
        latest is None
        or latest.problem
        or now - latest.started_at > LONGEST_DAY
        or (latest.is_posted and not may_repeat)
    ):
        lines = [_missed(knowledge_base, latest, now)]
    else:
        runs = digest_period.runs_in_period(knowledge_base, latest.started_at)
        lines = (
            digest_period.lines_of(knowledge_base, runs, digest_period.results_of(knowledge_base, runs))
            if runs
            else latest.digest
        )
        knowledge_base.runs.filter(pk__lte=latest.pk, is_posted=False).update(is_posted=True)
        Run.objects.filter(pk=latest.pk).update(digest=lines)
    queue_notice(_notice(knowledge_base, latest, lines, key=key, now=now), to=knowledge_base.digest_to.all())
    return lines


def _missed(knowledge_base: KnowledgeBase, latest: Run | None, now: datetime) -> Line:
    if latest is None:
        cause = "It has never run."
    elif latest.problem and now - latest.started_at <= LONGEST_DAY:
        cause = "It could not read the folder."
    else:
        cause = f"The last try was on {latest.started_at.astimezone(knowledge_base.zone):%d %b at %H:%M}."
    text = f"The audit of {knowledge_base} didn't run last night. {cause}"
    return {"check": "audit", "light": "red", "text": one_line(text, 400)}


def _notice(knowledge_base: KnowledgeBase, run: Run | None, lines: list[Line], *, key: str, now: datetime) -> Notice:
    url = console_url(run) if run else f"{settings.BASE_URL}/admin/audit/run/"
    first, *rest = as_text(lines)
    worst = next(light for light in ("red", "amber", "green", "grey") if any(line["light"] == light for line in lines))
    text = "\n".join([f"{first} · {url}", *rest])
    return Notice(
        key=key,
        subject=f"[Audit] {knowledge_base} — {worst}, {now.astimezone(knowledge_base.zone):%d %b}",
        text=text,
        url=url,
        payload={
            "event_type": "audit_digest",
            "knowledge_base": knowledge_base.name,
            "light": worst,
            "digest": lines,
            "text": text,
            "url": url,
            "created_at": iso(now),
        },
    )
