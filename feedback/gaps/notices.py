"""What a destination is told about a group."""

from collections.abc import Iterable

from feedback.gaps.models import EventType, GapGroup, GroupChange, Listener, Report
from feedback.gaps.rules import router_of
from kebivo.core.links import console_url
from kebivo.core.models import Project
from kebivo.core.notifications.outbox import Notice, queue_notices, team_mailbox
from kebivo.lib.text import count, iso, one_line


def report_notice(
    project: Project, group: GapGroup, report: Report, *, came_back: bool, teams: Iterable[int]
) -> Notice:
    label = "Knowledge Gap" if report.event_type == EventType.GAP else EventType.CORRECTION.label
    return Notice(
        key=f"report:{report.pk}",
        subject=f"[{label}] {project.name} — {' '.join(report.question.split())[:60]}".rstrip(),
        text=_text(project, group, report, came_back=came_back),
        url=console_url(group),
        team_ids=sorted(teams),
        is_news=not came_back,
        payload={
            "event_id": str(report.pk),
            "group_id": str(group.pk),
            "event_type": report.event_type,
            "project": {"id": str(project.pk), "name": project.name},
            "feedback": {
                "question": report.question,
                "correction": report.correction or None,
                "context": report.context or None,
            },
            "tags": report.tags,
            "occurrence_count": group.occurrence_count,
            "created_at": iso(report.created_at),
            "test": False,
        },
    )


def _text(project: Project, group: GapGroup, report: Report, *, came_back: bool) -> str:
    if report.event_type == EventType.CORRECTION:
        opening = f"{EventType.CORRECTION.label} in {project.name}. Check it before you change anything."
    else:
        opening = f"An agent of {project.name} could not answer a question."
    if came_back:
        opening += " It had been resolved, and is now reopened."
    details = {
        "Question": report.question,
        "Correction": report.correction,
        "Its source": report.source_reference,
        "Context": report.context,
        "The agent's answer": report.previous_answer,
        "The earlier fix": group.resolution if came_back else "",
        "Tags": ", ".join(report.tags),
        "Asked": count(group.occurrence_count, "time"),
    }
    return "\n".join([opening, "", *(f"{name}: {one_line(text, 1000)}" for name, text in details.items() if text)])


FIX_NEWS = {
    "gap_fix_failed": ("Fix failed", "A resolved gap of {} is reopened, because the agent no longer answers it."),
    "gap_fix_flagged": ("Check a fix", "The fix of a resolved gap of {} may no longer hold."),
}


def tell_of_fix(change: GroupChange, event_type: str) -> None:
    """Whoever hears of the group hears this. If that is nobody, its teams get mail."""
    group, project, (label, opening) = change.group, change.group.project, FIX_NEWS[event_type]
    route = router_of(project).route([tag.name for tag in group.tags.all()], group.event_type)
    audience = route.destination_ids("new_groups", "every_report")
    audience |= set(group.listeners.filter(weekly=False).values_list("destination", flat=True))
    if group.handed_to_id or not audience:
        audience |= {mailbox.pk for team in group.teams.all() if (mailbox := team_mailbox(team))}
    notice = Notice(
        key=f"fix:{change.pk}",
        subject=f"[{label}] {project.name} — {one_line(group.question, 60)}",
        text=f"{opening.format(project.name)}\n\nQuestion: {one_line(group.question, 1000)}\n{change.text}",
        url=console_url(group),
        payload={
            "event_type": event_type,
            "group_id": str(group.pk),
            "project": {"id": str(project.pk), "name": project.name},
            "question": group.question,
            "cause": change.text,
            "url": console_url(group),
            "created_at": iso(change.at),
        },
    )
    Listener.objects.bulk_create(
        [Listener(group=group, destination_id=pk, weekly=False) for pk in audience], ignore_conflicts=True
    )
    queue_notices((notice, destination_id) for destination_id in sorted(audience))
