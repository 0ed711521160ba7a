"""A real LangGraph Server on loopback, with its analytics, tracing and version check off."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
import requests

from tests.support.servers import free_port, wait_for
from tests.support.site import ROOT

GRAPHS = {name: f"{ROOT}/tests/support/graphs.py:{name}" for name in ("chat", "scripted")}
OFFLINE = {"LANGGRAPH_CLI_NO_ANALYTICS": "1", "LANGSMITH_TRACING": "false", "LANGGRAPH_NO_VERSION_CHECK": "true"}


@pytest.fixture(scope="session")
def graph_server(tmp_path_factory):
    """Its address."""
    from tests.support.graphs import gated  # LangGraph is slow to import

    graphs = GRAPHS | {name: f"{ROOT}/tests/support/graphs.py:{name}" for name in gated()}
    folder = tmp_path_factory.mktemp("langgraph")
    (folder / "langgraph.json").write_text(json.dumps({"dependencies": ["."], "graphs": graphs}))
    with serving_graphs(folder) as url:
        yield url


@contextmanager
def serving_graphs(folder, **env):
    port = free_port()
    command = [Path(sys.executable).with_name("langgraph"), "dev", "--port", str(port), "--no-browser", "--no-reload"]
    command += ["--n-jobs-per-worker", "8"]
    with (folder / "log").open("w") as log:
        server = subprocess.Popen(
            command, cwd=folder, env={**os.environ, **OFFLINE, **env}, stdout=log, stderr=log, start_new_session=True
        )

    def is_up():
        assert server.poll() is None, (folder / "log").read_text()
        try:
            return requests.get(f"http://127.0.0.1:{port}/ok", timeout=5).ok
        except requests.RequestException:
            return False

    try:
        wait_for(is_up, "the LangGraph Server", timeout=120)
        yield f"http://127.0.0.1:{port}"
    finally:
        if server.poll() is None:
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()
