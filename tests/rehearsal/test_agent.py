import os
import subprocess
import sys
from contextlib import closing
from types import SimpleNamespace

import requests

from tests.rehearsal.agent import DECLINES, Agent
from tests.rehearsal.clock import Clock, next_monday

NOTES = {"hr/leave.md": "# Leave\n\nYou get **25 days** of leave.", "it/vpn.md": "# VPN\n\nInstall the client."}


def test_it_cites_declines_lags_and_reports_a_third_of_its_misses(tmp_path, web_server):
    kebivo, reports = web_server(), []
    installation = SimpleNamespace(url=kebivo.url, token="t", call=lambda *route, json: reports.append(json))
    clock = Clock(tmp_path / "clock", next_monday())
    agent = Agent(NOTES, seed=1, clock=clock, installation=installation, on_reply=lambda *told, is_staff: None)

    def ask(question):
        asked = {"question": question, "conversation": "c", "at": "2026-06-01T10:00:00Z"}
        return requests.post(agent.server.url, json=asked, timeout=10).json()["reply"]

    with closing(agent):
        agent.connect()
        edited = NOTES | {"hr/leave.md": "You get 30 days of leave."}
        agent.stuck.add("hr/leave.md")
        agent.refresh(edited)
        assert all(part in ask("How many days of leave?") for part in ("You get 25 days of leave.", "hr/leave.md"))
        agent.refresh(edited, only=["hr/leave.md"])
        assert "30 days" in ask("How many days of leave?")
        assert {ask(f"Is there a zebra{number}?") for number in range(100, 160)} == set(DECLINES)
        agent.flush()

    assert 10 <= len(reports) <= 30
    assert b"You get 25 days of leave." in kebivo.requests[0].body


def test_a_running_process_follows_the_clock(tmp_path):
    clock = Clock(tmp_path / "clock", next_monday())
    code = (
        "import datetime, time; time.sleep(0); print(flush=True); input(); print(datetime.datetime.now(datetime.UTC))"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", code], env=os.environ | clock.environment, **pipes) as child:
        child.stdout.readline()
        clock.move_to(10, 5)

        assert child.communicate("\n")[0].startswith(f"{clock.at(10, 5):%Y-%m-%d %H}")
