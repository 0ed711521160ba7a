"""One summary a week for each project and destination that a `weekly_digest` rule names."""

from datetime import UTC, datetime, time, timedelta

from django.conf import settings
from django.db.models import Count, Q
from django.utils import timezone

from feedback.gaps.models import UNFINISHED, GapGroup, GroupChange, Rule
from kebivo.core.links import console_url
from kebivo.core.models import Destination, Project
from kebivo.core.notifications.outbox import Notice, queue_notice
from kebivo.lib.text import count, iso, one_line

WEEK = timedelta(days=7)
SENT_AFTER = timedelta(hours=8)
TOP = 10


def latest_week_end(now: datetime) -> datetime:
    """The Monday midnight, in UTC, that ends the last week whose digest is due."""
    day = (now - SENT_AFTER).astimezone(UTC).date()
    return datetime.combine(day - timedelta(days=day.weekday()), time(), UTC)


def due_digests(now: datetime) -> set[tuple[Project, Destination]]:
    end = latest_week_end(now)
    rules = Rule.objects.filter(notify=Rule.Notify.WEEKLY_DIGEST, created_at__lt=end, project__is_active=True)
    return {
        (rule.project, destination)
        for rule in rules.select_related("project").prefetch_related("to")
        for destination in rule.to.all()
        if not destination.deliveries.filter(key=_key(rule.project, end)).exists()
    }


def queue_weekly_digests(now: datetime | None = None) -> None:
    now = now or timezone.now()
    for project, destination in due_digests(now):
        queue_notice(_digest(project, destination, latest_week_end(now)), to=[destination])


def _key(project: Project, end: datetime) -> str:
    return f"weekly:{project.pk}:{end:%Y-%m-%d}"


def _digest(project: Project, destination: Destination, end: datetime) -> Notice:
    start = end - WEEK
    groups = project.gap_groups.filter(listeners__destination=destination, listeners__weekly=True)
    unfinished = groups.filter(status__in=UNFINISHED)
    asked = Count("reports", filter=Q(reports__created_at__gte=start, reports__created_at__lt=end))
    top = unfinished.filter(last_seen_at__gte=start).annotate(asked=asked).filter(asked__gt=0).order_by("-asked", "id")
    changes = GroupChange.objects.filter(group__in=groups, at__gte=start, at__lt=end).values("group").distinct()
    still_open = unfinished.count()
    resolved = changes.filter(kind=GroupChange.Kind.RESOLVED).count()
    reopened = changes.filter(kind=GroupChange.Kind.REOPENED).count()
    ranked = [(group, vars(group)["asked"]) for group in top[:TOP]]
    summary = f"{project.name}, week from {start.day} {start:%B}: {still_open:,} open, {resolved:,} resolved, "
    return Notice(
        key=_key(project, end),
        subject=f"[Weekly digest] {project.name} — {count(still_open, 'open gap')}",
        text="\n".join([f"{summary}{reopened:,} reopened.", *(_entry(group, times) for group, times in ranked)]),
        url=f"{settings.BASE_URL}/admin/feedback/gapgroup/",
        payload={
            "event_type": "weekly_digest",
            "project": {"id": str(project.pk), "name": project.name},
            "period": {"start": iso(start), "end": iso(end)},
            "top_groups": [_top_group(group, times) for group, times in ranked],
            "open_group_count": still_open,
            "resolved_count": resolved,
            "reopened_count": reopened,
        },
    )


def _entry(group: GapGroup, times: int) -> str:
    heading = f"{group.get_event_type_display()}, {count(times, 'report')}"
    return f"\n{heading}: {one_line(group.question, 200)}\n{console_url(group)}"


def _top_group(group: GapGroup, times: int) -> dict[str, object]:
    return {
        "group_id": str(group.pk),
        "question": group.question[:1000],
        "occurrences": times,
        "last_seen_at": iso(group.last_seen_at),
        "url": console_url(group),
    }
