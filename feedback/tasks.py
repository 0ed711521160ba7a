from django.utils import timezone

from feedback.coverage.gaps import due_bases, judge_gaps
from feedback.coverage.uploads import check_uploads, drop_old_uploads, unfinished
from feedback.evals.proposals import detect_pending, undetected
from feedback.gaps.backlog.steps import advance_all, drop_old_reroutings, due_reroutings
from feedback.gaps.counts import is_counting_due, store_counts
from feedback.gaps.grouping.backfill import behind, catch_up
from feedback.gaps.grouping.question_model import is_wanted, question_model
from feedback.gaps.grouping.reports import pending_reports
from feedback.gaps.rerouting import due_projects, route_all_put_off, waits_for_model
from feedback.gaps.weekly_digest import due_digests, queue_weekly_digests
from feedback.reviews.corrections import attend_corrections, unattended
from feedback.topics.gathering import gather_all_topics, group_and_gather, projects_to_gather
from feedback.write_next.priorities import is_backlog_long, store_priorities
from kebivo.core.jobs.registry import Job, Sweep
from kebivo.core.llm.embeddings import fetch_ranker, why_ranker_is_off, workers_model

JOBS = [
    Job(name="detect eval gaps", run=detect_pending, is_due=lambda: undetected().exists()),
    Job(name="run corrections", run=attend_corrections, is_due=lambda: bool(unattended())),
    Job(name="group reports", run=group_and_gather, is_due=lambda: pending_reports().exists(), cluster="grouping"),
    Job(name="group by meaning later", run=catch_up, is_due=lambda: behind() is not None, every=1, cluster="grouping"),
    Job(
        name="gather topics",
        run=gather_all_topics,
        is_due=lambda: bool(projects_to_gather()),
        every=2,
        cluster="grouping",
    ),
    Job(
        name="route by note later",
        run=route_all_put_off,
        is_due=lambda: bool(due_projects()),
        every=3,
        cluster="grouping",
    ),
    Job(name="load the question model", run=question_model, is_due=is_wanted, every=60, cluster="grouping"),
    Job(
        name="route the backlog", run=advance_all, is_due=lambda: due_reroutings().exists(), every=1, cluster="grouping"
    ),
    Sweep(name="drop old routings of the backlog", run=drop_old_reroutings),
    Job(name="look for the sentence model", run=workers_model, is_due=waits_for_model, every=30, cluster="grouping"),
    Job(
        name="fetch the reranker", run=fetch_ranker, is_due=lambda: not why_ranker_is_off(), every=600, cluster="audits"
    ),
    Job(name="hold gaps against notes", run=judge_gaps, is_due=lambda: bool(due_bases()), every=5, cluster="audits"),
    Job(name="rank a long backlog", run=store_priorities, is_due=is_backlog_long, every=300, cluster="audits"),
    Job(name="count gaps ahead", run=store_counts, is_due=is_counting_due, every=300, cluster="grouping"),
    Job(name="check uploads", run=check_uploads, is_due=lambda: unfinished().exists(), every=2, cluster="audits"),
    Sweep(name="drop old uploads", run=drop_old_uploads),
    Job(name="weekly digests", run=queue_weekly_digests, is_due=lambda: bool(due_digests(timezone.now())), every=60),
]
