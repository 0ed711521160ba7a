"""What a destination is told about one report."""

from feedback.gaps.models import EventType, GapGroup, Report
from kebivo.core.links import console_url
from kebivo.core.models import Project
from kebivo.core.notices.outbox import Notice
from kebivo.core.phrases import count, iso, one_line


def report_notice(project: Project, group: GapGroup, report: Report, *, came_back: bool) -> Notice:
    label = "Knowledge Gap" if report.event_type == EventType.GAP else EventType.CORRECTION.label
    return Notice(
        key=f"report:{report.pk}",
        subject=f"[{label}] {project.name} — {' '.join(report.question.split())[:60]}".rstrip(),
        text=_text(project, group, report, came_back=came_back),
        url=console_url(group),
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
