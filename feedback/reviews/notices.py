"""What a pipeline's destinations are told about a rejection."""

from feedback.reviews.models import Rejection
from kebivo.core.links import console_url
from kebivo.core.notifications.outbox import Notice, queue_notice, team_mailbox
from kebivo.lib.text import iso, one_line

OPENINGS = {
    "rejection": ("Rejection", "An output of {} was rejected, and waits for a person."),
    "rejection_escalated": ("Escalated", "A rejected output of {} needs a person."),
    "correction_review": ("Correction to review", "A corrected output of {} waits to be accepted or rejected."),
    "correction_ready": ("Correction ready", "A corrected output of {} is accepted, and its run can be resumed."),
}


def tell(rejection: Rejection, event_type: str) -> None:
    pipeline, run, (label, opening) = rejection.pipeline, rejection.correction_run, OPENINGS[event_type]
    destinations = list(pipeline.to.all())
    team = rejection.handed_to or (None if destinations else pipeline.team)
    if team and (mailbox := team_mailbox(team)):
        destinations.append(mailbox)
    details = {"Gate": rejection.gate_id, "Reason": rejection.rejection_reason, "Cause": rejection.cause}
    lines = [f"{name}: {one_line(text, 1000)}" for name, text in details.items() if text]
    notice = Notice(
        key=f"{event_type}:{rejection.pk}:{rejection.version}",
        subject=f"[{label}] {pipeline} — {one_line(rejection.rejection_reason, 60)}",
        text="\n".join([opening.format(pipeline), "", *lines]),
        url=console_url(rejection),
        team_ids=rejection.team_ids() if event_type != "correction_ready" else [],
        is_news=True,
        payload={
            "event_type": event_type,
            "record_id": str(rejection.pk),
            "project": {"id": str(pipeline.project_id), "name": pipeline.project.name},
            "pipeline": {"id": str(pipeline.pk), "name": pipeline.name},
            "run_id": str(rejection.run.run_id),
            "gate_id": rejection.gate_id,
            "rejection_reason": rejection.rejection_reason,
            "feedback_status": rejection.status,
            "cause": rejection.cause or None,
            "correction_run_id": run and str(run.run_id),
            "thread_id": run and run.thread_id,
            "output": rejection.corrected_output,
            "url": console_url(rejection),
            "created_at": iso(rejection.created_at),
        },
    )
    queue_notice(notice, to=destinations)
