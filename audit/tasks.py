from django.utils import timezone

from audit.briefs.drafts import attend_drafts, unattended_drafts
from audit.conversations.unanswered.pushed import quiet_conversations, search_quiet_conversations
from audit.fixes.asking import attend_askings, unattended
from audit.fixes.edits.queue import due_bases, unattended_agents
from audit.fixes.gap_work import is_work_due, store_work
from audit.on_request import due_requests, run_requested_audits
from audit.quality.owners import follow_owners
from audit.quality.placing import due_questions, place_due
from audit.quality.spot_checks.drawing import draw_samples, is_draw_due
from audit.quality.spot_checks.passages import find_passages, unsearched
from audit.quality.topics import changed_projects, follow_topics
from audit.retention import drop_old_text
from audit.schedule import (
    audits_for_this_host,
    due_digests,
    post_due_digests,
    run_due_audits,
    start_clocks,
    unstarted_clocks,
)
from kebivo.core.jobs.registry import Job, Sweep


def check_edits() -> None:
    from audit.fixes.edits import reading

    reading.check_edits()


def ask_after_edits() -> None:
    from audit.fixes.edits import asking

    asking.ask_agents()


JOBS = [
    Job(name="find the work of gaps", run=store_work, is_due=is_work_due, every=3, cluster="grouping"),
    Job(
        name="search conversations",
        run=search_quiet_conversations,
        is_due=lambda: quiet_conversations().exists(),
        every=5,
    ),
    Job(name="draw spot checks", run=draw_samples, is_due=is_draw_due, every=10),
    Job(
        name="find the notes of spot checks",
        run=find_passages,
        is_due=lambda: unsearched().exists(),
        every=10,
        cluster="grouping",
    ),
    Job(name="place questions", run=place_due, is_due=lambda: due_questions().exists(), every=2, cluster="grouping"),
    Job(
        name="hold questions against topics",
        run=follow_topics,
        is_due=lambda: bool(changed_projects()),
        every=15,
        cluster="grouping",
    ),
    Sweep(name="give questions to their owners", run=follow_owners),
    Job(name="make drafts", run=attend_drafts, is_due=lambda: bool(unattended_drafts()), every=1),
    Job(name="ask agents again", run=attend_askings, is_due=lambda: bool(unattended())),
    Job(name="check gaps after edits", run=check_edits, is_due=lambda: bool(due_bases()), every=2, cluster="audits"),
    Job(name="ask agents after edits", run=ask_after_edits, is_due=lambda: bool(unattended_agents()), every=2),
    Job(
        name="nightly audits",
        run=run_due_audits,
        is_due=lambda: bool(audits_for_this_host(timezone.now())),
        every=10,
        cluster="audits",
    ),
    Job(
        name="audits on request",
        run=run_requested_audits,
        is_due=lambda: bool(due_requests()),
        every=2,
        cluster="audits",
    ),
    Job(name="daily digests", run=post_due_digests, is_due=lambda: bool(due_digests(timezone.now())), every=10),
    Job(name="start schedules", run=start_clocks, is_due=lambda: bool(unstarted_clocks(timezone.now())), every=10),
    Sweep(name="drop old activity", run=drop_old_text),
]
