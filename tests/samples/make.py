"""Writes this release's sample database and backup: python -m tests.samples.make

Run it once for a release that changes what is stored. Earlier samples are never changed.
"""

import gzip
import sqlite3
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
from audit.posted import record_activity
from feedback.gaps import grouping, intake, merging, status
from kebivo.core.items import undoing, working
from kebivo.core.meaning.loading import load_model
from kebivo.core.tokens import create_token
from knowledge.search.cutting import cut_notes

owner, project = User.objects.get(email="hr-lead@example.com"), Project.objects.get(name="demo")
hook = Destination.objects.create(name="hook", type="webhook", url="https://example.com/hook", secret="whsec_c2FtcGxl")
project.fallback_to.add(hook)
token, _ = create_token(project, scopes=["feedback:gap"])
gap = {"event_type": "knowledge_gap", "question": "Où est le café? 🙂", "metadata": {"a": [1.5, None]}}
intake.submit_report(token, fields=gap, source="rest", idempotency_key="once")
grouping.group_pending()
hook.deliveries.get().attempts.create(succeeded=False, detail="The server answered 500.")
first, second, third, fourth = GapGroup.objects.unfinished().filter(event_type="knowledge_gap").order_by("pk")[:4]
agent, recorder = Agent.objects.get(name="support-agent"), undoing.Recorder()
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

if __name__ == "__main__":
    stem = Path(__file__).with_name(version("kebivo"))
    with tempfile.TemporaryDirectory() as folder, Site(folder, on_postgres=False) as site:
        site.serve("--demo", "--no-worker", KEBIVO_SECRET_KEY=KEY, KEBIVO_BASE_URL="http://localhost:8000").stop()
        site.python(f"exec({WORK!r}, dict(locals()))")
        file = site.data / "kebivo.sqlite3"
        with sqlite3.connect(file) as database:
            dump = "\n".join(database.iterdump()).replace(str(site.data), "/var/lib/kebivo")
        database.close()
        file.unlink()
        with sqlite3.connect(file) as database:
            database.executescript(dump)
        database.close()
        Path(f"{stem}.sqlite3.gz").write_bytes(gzip.compress(file.read_bytes(), mtime=0))
        site.run("backup", f"{stem}.backup")
