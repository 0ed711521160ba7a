"""Writes this release's sample databases and backup: python -m tests.releases.make

Run it once for a release that changes what is stored. Earlier samples are never changed.
"""

import gzip
import sqlite3
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from tests.support.site import Site

KEY = "the sample's key, which protects nothing real"
WORK = """
from datetime import timedelta
from django.utils import timezone
from audit.fixes.asking import ask_again
from audit.fixes.recording import record_fix
from audit.conversations.ingest import record_activity
from feedback.gaps.grouping import reports
from feedback.gaps import intake
from feedback.gaps import merging
from feedback.gaps import status
from kebivo.core.items import undo
from kebivo.core.items import working
from kebivo.core.llm.embeddings import load_model
from kebivo.core.tokens import create_token
from knowledge.search.chunking import cut_notes

owner, project = User.objects.get(email="hr-lead@example.com"), Project.objects.get(name="demo")
hook = Destination.objects.create(name="hook", type="webhook", url="https://example.com/hook", secret="whsec_c2FtcGxl")
project.fallback_to.add(hook)
token, _ = create_token(project, scopes=["feedback:gap"])
gap = {"event_type": "knowledge_gap", "question": "Où est le café? 🙂", "metadata": {"a": [1.5, None]}}
intake.submit_report(token, fields=gap, source="rest", idempotency_key="once")
reports.group_pending()
hook.deliveries.get().attempts.create(succeeded=False, detail="The server answered 500.")
first, second, third, fourth = GapGroup.objects.unfinished().filter(event_type="knowledge_gap").order_by("pk")[:4]
agent, recorder = Agent.objects.get(name="support-agent"), undo.Recorder()
ask_again(first, agent)
with recorder.changing(first):
    status.resolve_group(first, by=owner, note="Added.")
recorder.save("Resolve", by=owner)
record_fix(first, by=owner, note="policies/leave.md", must_contain=["5 days"], agent=agent, is_nightly=True)
merging.merge_groups(second, into=third, by=owner)
status.snooze_group(fourth, until=None, times=3, by=owner)
working.claim_item(Finding.objects.first(), by=owner)
Exemption.objects.create(code="personal_data", value="@example.com")
record_activity(KnowledgeBase.objects.get(), [{"id": "1", "agent": "a", "time": 1e9, "type": "message", "text": "Hi"}])
cut_notes(load_model())
"""
JUDGED_WORK = """
import io
from audit.checks.behaviour.written import save_test
from audit.confirming import confirm_note
from audit.fixes.denying import deny_answer
from feedback.coverage.uploads import upload_questions
from feedback.gaps.backlog.steps import start_preview
from feedback.gaps.grouping.question_model import question_model
from feedback.topics.changing import rename_topic
from kebivo.core.jobs.registry import Job, all_jobs
from kebivo.core.llm.embeddings import load_model

owner, notes = User.objects.get(email="hr-lead@example.com"), KnowledgeBase.objects.get()
upload_questions(notes, io.BytesIO(b"question\\nHow much leave do I get?"), by=owner, name="tickets.csv")
start_preview(Project.objects.get(name="demo"), by=None)
question_model(load_model(), patience=600)
for _ in range(8):
    for job in all_jobs().values():
        if isinstance(job, Job) and job.cluster != "kebivo" and job.is_due():
            job.run()
gap = GapGroup.objects.visible_to(owner).unfinished().filter(event_type="knowledge_gap").exclude(topic=None).last()
deny_answer(gap, by=owner)
rename_topic(gap.topic, "Time away", by=User.objects.create_superuser("sample@example.com"))
confirm_note(notes.notes.visible_to(owner).first(), by=owner)
agent = Agent.objects.get(name="support-agent")
test = WrittenTest(knowledge_base=notes, name="Leave", team=owner.teams.first(), agent=agent)
test.keys = {"question": "How much leave do I get?", "must_contain": ["25 days"]}
save_test(test, by=User.objects.get(email="sample@example.com"))
"""
QUEUE_WORK = """
from datetime import timedelta
from django.utils import timezone
from audit.reporting.digest_notice import post_digest
from audit.reporting.mail import tell_teams
from feedback.gaps.grouping import reports
from feedback.gaps import intake
from feedback.gaps import weekly_digest
from feedback.reviews import rejections
from feedback.reviews import runs
from kebivo.core.tokens import create_token
from kebivo.core.jobs.broker import JobBroker

project, notes, now = Project.objects.get(), KnowledgeBase.objects.get(), timezone.now()
token, _ = create_token(project, scopes=["feedback:gap"])
def report(question, user):
    gap = {"event_type": "knowledge_gap", "question": question, "user_reference": user}
    intake.submit_report(token, fields=gap, source="rest")
report("Is my zebra insured?", "zebra-1"), report("Can I carry leave over?", "other"), reports.group_pending()
run = runs.record_run(Pipeline.objects.get(), input={}, output={"text": "Guaranteed."})
rejections.record_rejection(
    run, by="a reviewer", gate_id="legal", producing_node_id="draft", rejection_reason="Too sure.", rejected_output={}
)
weekly_digest.queue_weekly_digests(now + timedelta(days=7, hours=8))
post_digest(notes, now=now, key="digest:sample", may_repeat=False), tell_teams(now.date())
report("Who is still waiting?", "other")
JobBroker("grouping").queue_due_jobs(), JobBroker("kebivo").queue_due_jobs()
"""


def keep_database(site, name):
    """Rebuilt from a dump, so that no page holds the scratch folder's name."""
    file = site.data / "kebivo.sqlite3"
    with sqlite3.connect(file) as database:
        dump = "\n".join(database.iterdump())
    database.close()
    file.unlink()
    with sqlite3.connect(file) as database:
        database.executescript(dump.replace(str(site.data), "/var/lib/kebivo").replace(str(site.folder), "/srv"))
    database.close()
    Path(f"{name}.sqlite3.gz").write_bytes(gzip.compress(file.read_bytes(), mtime=0))


def make_used(stem):
    """An installation with something in most tables."""
    with tempfile.TemporaryDirectory() as folder, Site(folder, on_postgres=False) as site:
        site.env.pop("KEBIVO_EMBEDDING_MODEL", None)
        site.serve("--demo", "--no-worker", KEBIVO_SECRET_KEY=KEY, KEBIVO_BASE_URL="http://localhost:8000").stop()
        site.python(f"exec({WORK!r}, dict(locals()))")
        site.python(f"exec({JUDGED_WORK!r}, dict(locals()))")
        keep_database(site, stem)
        site.run("backup", f"{stem}.backup")


def make_queued(stem):
    """One that was stopped with reports, deliveries and tasks still waiting."""
    with tempfile.TemporaryDirectory() as folder, Site(folder, on_postgres=False) as site:
        site.env |= {"KEBIVO_SECRET_KEY": KEY, "KEBIVO_EMBEDDING_MODEL": "off", "EMAIL_URL": "smtp://localhost:25"}
        site.write("notes/a.md", "[[gone]]")
        rules = [
            {"name": "weekly", "to": "hook", "notify": "weekly_digest", "continue": True},
            {"name": "all", "team": "hr", "to": "hook"},
        ]
        site.apply(
            teams=[{"name": "hr", "members": "hr-lead@example.com"}],
            destinations=[{"name": "hook", "type": "webhook", "url": "https://example.com/hook"}],
            knowledge_bases=[{"name": "notes", "path": "notes", "team": "hr", "digest": {"to": "hook"}}],
            projects=[{"name": "p", "rules": rules}],
            pipelines=[{"name": "refunds", "project": "p", "team": "hr"}],
        )
        site.run("audit_kb", status=1)
        site.python(f"exec({QUEUE_WORK!r}, dict(locals()))")
        keep_database(site, f"{stem}-queued")


if __name__ == "__main__":
    stem = Path(__file__).with_name(version("kebivo"))
    if Path(f"{stem}.backup").exists():
        sys.exit(f"{stem.name} has its samples already. Raise the version first, and install it.")
    for make in (make_used, make_queued):
        make(stem)
