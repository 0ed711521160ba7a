"""Fifty behaviour tests against an agent that takes a second to reply, beside asking one by one."""

import json
import time

from tests.benchmarks._timing import timed
from tests.support.servers import WebServer
from tests.support.site import KEBIVO, Site


def run(scratch):
    agent = WebServer(lambda request: time.sleep(1) or (200, {"text": "25 days"}))
    with Site(scratch) as site:
        for n in range(50):
            site.write(
                f"kb/_audit/tests/{n}.yaml", json.dumps({"agent": "a", "question": f"{n}?", "must_contain": "25"})
            )
        endpoint = {"type": "http", "url": agent.url, "reply": "text"}
        site.apply(agents=[{"name": "a", "endpoint": endpoint}], knowledge_bases=[{"name": "kb", "path": "kb"}])
        command = [KEBIVO, "audit_kb", "--only", "behaviour"]
        together, _, _ = timed(command, env=site.env)
        one_by_one, _, _ = timed(command, env={**site.env, "KEBIVO_AGENT_CONCURRENCY": "1"})
    assert len(agent.requests) == 300
    yield f"{together:.0f} s, against {one_by_one:.0f} s one by one: {one_by_one / together:.1f} times faster"
