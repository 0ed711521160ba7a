import json
import os
import re
import signal
import socket

import pytest
import requests

from audit.findings.kinds import KINDS
from tests.support.processes import descendants, processes, still_running
from tests.support.servers import wait_for
from tests.support.site import Site


def report(site, token):
    body = {"event_type": "knowledge_gap", "question": "Is there a dress code?"}
    return requests.post(f"{site.url}/api/v1/feedback", json=body, headers={"Authorization": f"Bearer {token}"})


def test_first_run_needs_no_set_up_and_shows_its_token_once(tmp_path):
    with Site(tmp_path) as site:
        site.serve()
        config = json.loads(site.log[site.log.index("{") : site.log.rindex("}") + 1])["mcpServers"]["kebivo"]
        token = config["headers"]["Authorization"].removeprefix("Bearer ")
        first_link = re.search(r"http\S+/welcome/\S+", site.log)[0]

        assert config["url"] == f"{site.url}/mcp"
        assert report(site, token).status_code == 202
        assert requests.get(f"{site.url}/api/v1/groups", headers=config["headers"]).status_code == 403
        assert requests.get(f"{site.url}/static/admin/js/core.js").ok
        assert requests.get(first_link).ok

        site.stop()
        site.serve("--no-worker")
        assert "kbv_" not in site.log
        assert requests.get(first_link).status_code == 404
        assert requests.get(re.search(r"http\S+/welcome/\S+", site.log)[0]).ok


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_child_outlives_the_server(site, ending):
    site.serve("--workers", "2")
    wait_for(lambda: len(descendants(site.process.pid)) >= 10, "the cluster")
    family = descendants(site.process.pid)

    site.process.send_signal(ending)

    assert site.process.wait(60) == (-signal.SIGKILL if ending == signal.SIGKILL else 0)
    wait_for(lambda: not still_running(family), "the children to end")
    assert "Traceback" not in site.log


def test_killed_processes_are_replaced(site):
    site.apply(projects=[{"name": "support"}])
    token = site.token("support", "feedback:gap")
    site.serve()
    family = descendants(site.process.pid)

    for pid, parent, _ in processes():
        if parent == site.process.pid:
            os.kill(pid, signal.SIGKILL)

    assert report(site, token).status_code == 202
    wait_for(lambda: not still_running(family), "the old worker's children to end")
    site.wait_for_grouping()
    assert site.reports("support")[0]["group"]


def test_demo_loads_once(site):
    site.serve("--demo", "--no-worker").stop()
    first = site.reports("demo")
    site.serve("--demo", "--no-worker")

    kinds = site.python("print(*Finding.objects.values_list('code', flat=True))").split()
    assert KINDS.keys() - set(kinds) == {"unreadable_note", "conflicting_notes", "fix_unproved"}
    assert len(first) > 10
    assert site.reports("demo") == first


def test_a_port_in_use_gets_one_line(site):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = site.run("serve", "--port", taken.getsockname()[1], status=1)

    assert re.fullmatch(r".*Can't listen on 127.0.0.1:\d+: Address already in use.*\n", done.stderr)


@pytest.mark.parametrize("command", ["serve", "qcluster"])
def test_another_secret_key_is_refused(site, command):
    site.apply(teams=[{"name": "hr"}])
    site.env["KEBIVO_SECRET_KEY"] = "not the key that this database knows"

    assert re.fullmatch(r".*another secret key.*\n", site.run(command, status=1).stderr)
