import json
import shutil
import threading
from collections import Counter
from contextlib import ExitStack

import pytest
import requests

from kebivo.client import Kebivo
from tests.support.postgres import needs_postgres
from tests.support.servers import wait_for
from tests.support.site import Site
from tests.support.traffic import Traffic

pytestmark = needs_postgres


@pytest.fixture
def hosts(tmp_path):
    """Three data folders with one key, on one PostgreSQL."""
    with Site(tmp_path / "0", on_postgres=True) as first, ExitStack() as stack:
        first.apply(projects=[{"name": "p"}])
        others = [stack.enter_context(Site(tmp_path / name, on_postgres=False)) for name in "12"]
        for site in others:
            site.env["DATABASE_URL"] = first.env["DATABASE_URL"]
            shutil.copytree(first.data, site.data)
        yield [first, *others]


def test_three_hosts_double_nothing_and_an_audit_starves_no_delivery(hosts, web_server, graph_server):
    site, hook, may_answer = hosts[0], web_server(), threading.Event()
    agent = web_server(lambda request: may_answer.wait() and (200, {"text": "25 days"}))
    test = {"agent": "a", "question": "Leave?", "must_contain": "25", "timeout": 280}
    site.write("kb/_audit/tests/leave.yaml", json.dumps(test))
    runner = {"type": "langgraph", "url": graph_server, "assistant": "scripted"}
    site.apply(
        destinations=[{"name": "hook", "type": "webhook", "url": hook.url}],
        agents=[{"name": "a", "endpoint": {"type": "http", "url": agent.url, "reply": "text"}}],
        knowledge_bases=[{"name": "kb", "path": "kb", "audit_at": "00:00", "digest": {"at": "00:00", "to": "hook"}}],
        projects=[{"name": "p", "fallback": {"to": "hook"}}],
        pipelines=[
            {"name": "r", "project": "p", "to": "hook", "default_feedback_handler": "ai_correction", "runner": runner}
        ],
    )
    urls, token = (
        [host.serve(KEBIVO_RATE_LIMIT="0").url for host in hosts],
        site.token("p", "feedback:gap", "runs:write"),
    )

    def events():
        return Counter(request.json["event_type"] for request in hook.requests[:])

    wait_for(lambda: agent.requests, "the audit", timeout=120)
    with Traffic(urls, token, clients=6) as traffic:
        for url in urls * 2:
            kebivo = Kebivo("r", url=url, token=token)
            kebivo.reject(kebivo.record_run({"says": "Better"}, {"text": "Bad"}), gate="g", node="draft", reason="No")
        traffic.flows(200)
    wait_for(lambda: events()["knowledge_gap"] >= 40 and events()["correction_ready"] >= 6, "deliveries", timeout=120)
    may_answer.set()
    wait_for(lambda: events()["audit_digest"], "the digest", timeout=120)
    site.wait_for_grouping()
    for host in hosts:
        host.stop()

    assert events() == {"knowledge_gap": 40, "correction_ready": 6, "audit_digest": 1}
    assert sorted(each["id"] for each in site.reports("p")) == sorted(traffic.accepted)
    counts = "GapGroup.objects.count(), Run.objects.count(), PipelineRun.objects.exclude(corrects=None).count()"
    assert (site.python(f"print({counts})"), len(agent.requests)) == ("40 1 6", 3)


def test_the_rate_limit_holds_across_web_processes(hosts):
    urls = [host.serve("--no-worker", KEBIVO_RATE_LIMIT="250").url for host in hosts]
    token = hosts[0].token("p", "feedback:gap")

    with Traffic(urls, token, clients=9) as traffic:
        traffic.until(lambda: len(traffic.refusals) > 30, "refusals")

    assert len(traffic.accepted) == 250
    assert {status for status, _ in traffic.refusals} == {429}
    assert requests.get(f"{urls[0]}/health/ready").ok
