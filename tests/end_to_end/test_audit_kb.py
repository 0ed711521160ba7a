import json
import re
import shutil
import subprocess
import sys

from huggingface_hub.constants import HF_HUB_CACHE

from tests.support.servers import wait_for
from tests.support.site import KEBIVO, ROOT


def set_up(site, slack, **keys):
    shutil.copytree(ROOT / "fixtures/handbook", site.folder / "handbook")
    site.apply(
        destinations=[{"name": "channel", "type": "slack", "url": slack.url}],
        knowledge_bases=[{"name": "handbook", "path": "handbook", **keys}],
    )


def test_the_readmes_example_leaves_nothing_behind(tmp_path, model):
    shown = re.search(r"\$ \S*kebivo (audit_kb .*)\n([^`]*)```", (ROOT / "README.md").read_text())

    done = subprocess.run(
        [KEBIVO, *shown[1].split()],
        env={"HOME": str(tmp_path), "HF_HUB_CACHE": HF_HUB_CACHE},
        cwd=ROOT,
        capture_output=True,
    )

    assert (done.returncode, done.stderr) == (1, b"")
    assert set(shown[2].splitlines()) - {"…"} <= set(done.stdout.decode().splitlines())
    assert not list(tmp_path.iterdir())
    assert not (ROOT / "fixtures/handbook/_audit/reports").exists()


def test_cron_runs_it_from_anywhere_with_no_worker(site, web_server):
    set_up(site, slack := web_server(), digest={"to": ["channel"]})
    bare = {name: value for name, value in site.env.items() if name.startswith(("KEBIVO_", "DATABASE_"))}
    command = [sys.executable, ROOT / "manage.py", "audit_kb", "--send", "--format", "json"]

    done = subprocess.run(command, env={**bare, "LC_ALL": "C"}, cwd="/", capture_output=True, text=True)

    assert (done.returncode, done.stderr) == (1, "")
    printed = json.loads(done.stdout)
    assert {"broken_link", "broken_anchor", "stale_note"} < {finding["code"] for finding in printed["findings"]}
    assert list((site.folder / "handbook/_audit/reports").glob("*/notes.md"))
    site.run("send_digest")
    first, again = (request.json["text"] for request in slack.requests)
    assert first == again
    assert [line[2:].partition(" · ")[0] for line in first.split("\n")] == [line["text"] for line in printed["digest"]]


def test_when_it_cannot_run_it_exits_2_with_one_line(site):
    assert str(site.data) in site.run("audit_kb", status=2).stderr
    for args in (["nowhere"], [".", "--only", "note"], [".", "--now", "soon"], [".", "--send"]):
        assert len(site.run("audit_kb", *args, status=2).stderr.splitlines()) == 1


def test_the_worker_audits_and_posts_by_the_clock(site, web_server):
    set_up(site, slack := web_server(), audit_at="00:00", digest={"at": "00:00", "to": ["channel"]})

    site.serve()

    assert wait_for(lambda: slack.requests, "the digest")[0].json["text"].startswith("🔴 Notes: 2 front matter faults")
    assert "Traceback" not in site.log
