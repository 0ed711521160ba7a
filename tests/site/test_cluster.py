"""Real clusters, whose processes are killed or stopped."""

import os
import signal
import subprocess
import sys

import pytest

from tests.support.processes import descendants, still_running
from tests.support.servers import wait_for
from tests.support.site import KEBIVO

IMPATIENT_CLUSTER = """
import django
django.setup()
from kebivo.core.jobs import heartbeat
from kebivo.site.server import cluster
heartbeat.EVERY, cluster.STUCK_AFTER_SECONDS = 0.5, 10
cluster.run_cluster()
"""
LISTENING_AGENT = """
from kebivo.core.agents.endpoints import base, command
question = base.Question(text="Why?", conversation_id="c", timeout=600)
command.ask(Agent(command=["sh", "-c", "sleep 600 & sleep 601"]), question)
"""


def hears_a_beat(site):
    site.rows("DELETE FROM core_lease WHERE name = 'alive:grouping'")
    return wait_for(lambda: site.count("core_lease", "name = 'alive:grouping'"), "a beat", timeout=120)


def the_worker(process):
    """The sentinel starts the cluster's one worker, then its monitor and its pusher."""

    def of_the_sentinel():
        for pid in descendants(process.pid):
            if len(children := descendants(pid)) == 3:
                return sorted(children)
        return None

    return wait_for(of_the_sentinel, "the cluster's processes", timeout=120)[0]


def test_a_cluster_whose_idle_worker_is_killed_is_replaced_and_works(site):
    with site.log_file.open("w") as log:
        site.process = subprocess.Popen([KEBIVO, "qcluster", "--name", "grouping"], env=site.env, stderr=log)
    assert hears_a_beat(site)
    family = descendants(site.process.pid)

    os.kill(the_worker(site.process), signal.SIGKILL)

    wait_for(lambda: not still_running(family), "the old cluster to end", timeout=60)
    assert hears_a_beat(site)
    assert "The cluster grouping lost a process to signal 9" in site.log
    assert "Traceback" not in site.log


def test_a_cluster_that_runs_no_task_ends_itself(site):
    env = {**site.env, "DJANGO_SETTINGS_MODULE": "kebivo.settings", "Q_CLUSTER_NAME": "grouping"}
    with site.log_file.open("w") as log:
        site.process = subprocess.Popen([sys.executable, "-c", IMPATIENT_CLUSTER], env=env, stderr=log)
    assert hears_a_beat(site)
    family = descendants(site.process.pid)

    os.kill(max(family), signal.SIGSTOP)  # the pusher

    site.process.wait(120)
    wait_for(lambda: not still_running(family), "its processes to end")
    assert "The cluster grouping has run no task for 10 seconds" in site.log


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_command_agent_does_not_outlive_the_process_that_asked(site, ending):
    site.process = subprocess.Popen([KEBIVO, "shell", "-v", "0", "-c", LISTENING_AGENT], env=site.env)

    def has_started():
        commands = list(descendants(site.process.pid).values())
        return "sleep 600" in commands and "sleep 601" in commands and any("read _" in each for each in commands)

    wait_for(has_started, "the agent", timeout=60)
    family = descendants(site.process.pid)

    site.process.send_signal(ending)

    wait_for(lambda: not still_running(family), "the agent to end")
