"""A reviewer rejects, a real LangGraph run corrects, a person accepts, and the new eval stops the same mistake."""

import os
import shutil
import signal
import subprocess
import sys

import requests
from langgraph.pregel.remote import RemoteGraph

from kebivo.client import Kebivo
from tests.support.browser import reload_until, sign_in
from tests.support.cast import PASSWORD
from tests.support.graph_server import OFFLINE, serving_graphs
from tests.support.processes import lapse_abandoned_leases
from tests.support.servers import wait_for
from tests.support.site import ROOT

SCOPES = ("runs:write", "reviews:read")


def test_a_rejection_is_corrected_and_becomes_an_eval(site, page, tmp_path):
    examples = shutil.copytree(ROOT / "examples", tmp_path / "examples")
    site.apply(projects=[{"name": "support"}])
    site.python(f"User.objects.create_superuser('admin@example.com', {PASSWORD!r})")
    env = {"KEBIVO_TOKEN": site.token("support", *SCOPES), "KEBIVO_URL": site.serve().url}
    kebivo = Kebivo("refund-reply", url=site.url, token=env["KEBIVO_TOKEN"])
    with serving_graphs(examples, **env) as url:
        setup = (examples / "refund-setup.yaml").read_text().replace("http://127.0.0.1:2024", url)
        site.run("apply", site.write("pipeline.yaml", setup))
        command, bare = [sys.executable, examples / "refund_review.py"], {**env, **OFFLINE, "LANGGRAPH_URL": url}
        with subprocess.Popen(command, env=bare, stdout=subprocess.PIPE, text=True) as reviewer:
            try:
                page.goto(f"{site.url}/admin/feedback/rejection/")
                sign_in(page, "admin@example.com")
                reload_until(page, "Correction to review")
                page.get_by_text("Never say").click()
                assert "guaranteed" in " ".join(page.locator("del").all_inner_texts())
                record_id = page.url.split("/")[-3]
                page.get_by_role("button", name="Accept the correction").click()
                said = reviewer.communicate(timeout=60)[0].splitlines()
            finally:
                reviewer.kill()
        assert said[0] == "Draft: Thank you for writing about a late parcel. Your refund is guaranteed."
        assert said[2] == "Sent: Thank you for writing about a late parcel. We will review it within five days."
        graph = RemoteGraph("refund", url=url)
        assert kebivo.resume(record_id, graph, "a second answer")["outcome"] == "sent"
        assert kebivo.evaluate({"text": said[0]})["passed"]

        page.get_by_role("link", name="Open the suggested check").click()
        page.get_by_role("button", name="Publish").click()
        page.get_by_text("The check is live").wait_for()

        assert not kebivo.evaluate({"text": said[0]})["passed"]
        assert "guaranteed" not in graph.invoke({"request": "a broken kettle"})["text"]
    assert not page.errors
    assert "Traceback" not in site.log


def test_a_server_that_is_killed_during_a_correction_finishes_it_once(site, graph_server, tmp_path):
    runner = {"type": "langgraph", "url": graph_server, "assistant": "scripted"}
    site.apply(projects=[{"name": "p"}], pipelines=[{"name": "r", "project": "p", "runner": runner}])
    kebivo = Kebivo("r", token=site.token("p", *SCOPES), url=site.serve().url)
    run_id = kebivo.record_run({"says": "Better", "waits_for": str(tmp_path / "go")}, {"text": "Bad"})
    record = kebivo.reject(run_id, gate="g", node="draft", reason="No.", handler="ai_correction")
    runs = f"{graph_server}/threads/{record['correction_thread_id']}/runs"
    wait_for(lambda: (reply := requests.get(runs)).ok and reply.json(), "the run to start")

    for child in subprocess.check_output(["pgrep", "-P", str(site.process.pid)]).split():
        os.killpg(int(child), signal.SIGKILL)
    (tmp_path / "go").touch()

    def is_resolved():
        lapse_abandoned_leases(site)
        return kebivo.record(record["id"])["feedback_status"] == "resolved"

    wait_for(is_resolved, "a new worker", timeout=120)
    assert len(requests.get(runs).json()) == 1
