"""A real `kebivo serve`, set up as a user would, on the rehearsal's clock."""

import json
import os
import re
import subprocess
import sys
import time

import requests

from tests.rehearsal.console import PASSWORD, Console
from tests.rehearsal.material import AGENT_TEAM, FALLBACK_TEAM
from tests.rehearsal.watcher import SLOWEST_LOOK
from tests.support.site import Site

PROJECT, AGENT = "helpdesk", "assistant"
SCOPES = ("feedback:gap", "gaps:read", "activity:write", "runs:write")
PASSED_THROUGH = re.compile(r"KEBIVO_(LLM_.*|.*_MODEL)")
PATIENCE = 3600
"""Seconds. A first audit with a slow judge may take that long."""


def pipeline_of(team):
    return f"letters-{team}"


class Installation:
    def __init__(self, folder, clock):
        self.clock, self.site, self.watcher = clock, Site(folder, on_postgres=False), None
        env = self.site.env
        # The caller's own database, mail server and address must never be touched.
        for name in list(env):
            if name.startswith(("KEBIVO_", "DATABASE_URL", "EMAIL_URL")) and not PASSED_THROUGH.fullmatch(name):
                del env[name]
        env |= clock.environment | {
            "KEBIVO_DATA_DIR": str(self.site.data),
            "KEBIVO_ALLOW_NETWORKS": allowed_networks(),
            "KEBIVO_GRAPHS": "letters=tests.rehearsal.pipeline:builder",
            "KEBIVO_LOG_FORMAT": "text",
            "LANGSMITH_TRACING": "false",
        }

    def start(self, material, notes_folder, agent_url):
        self.emails = {team: f"owner{number}@example.com" for number, team in enumerate(material.teams, 1)}
        self.site.apply(**self._setup(material, notes_folder, agent_url))
        self.token = self.site.token(PROJECT, *SCOPES)
        self.site.python(f"for user in User.objects.all(): user.set_password({PASSWORD!r}); user.save()")
        self.url = self.site.serve().url
        self.watcher = subprocess.Popen(
            [sys.executable, "-m", "tests.rehearsal.watcher"],
            env=self.site.env | {"DJANGO_SETTINGS_MODULE": "kebivo.settings"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.administrator = Console(self.url, "admin@example.com")
        welcome = self.administrator.open(re.search(r"/welcome/\S+", self.site.log)[0])
        self.administrator.send(welcome, email="admin@example.com", name="Admin", password=PASSWORD)

    def _setup(self, material, notes_folder, agent_url):
        body = {"question": "{question}", "conversation": "{conversation_id}"}
        endpoint = {"type": "http", "url": agent_url, "body": body, "reply": "reply"}
        notes = {"path": str(notes_folder), "team": FALLBACK_TEAM, "owners": material.owners, "required_fields": []}
        runner = {"type": "local", "graph": "letters"}
        return {
            "teams": [{"name": team, "members": [email]} for team, email in self.emails.items()],
            "knowledge_bases": [{"name": "notes", "audit_at": "05:00", **notes}],
            "projects": [{"name": PROJECT, "knowledge_base": "notes", "fallback": {"team": FALLBACK_TEAM}}],
            "agents": [{"name": AGENT, "team": AGENT_TEAM, "project": PROJECT, "endpoint": endpoint}],
            "pipelines": [
                {"name": pipeline_of(team), "project": PROJECT, "team": team, "runner": runner}
                for team in material.writing_teams
            ],
        }

    def settle(self):
        """Returns when the workers have nothing due. While they wait for their next look, the clock skips to it."""
        deadline, skipped_for = time.monotonic() + PATIENCE, []
        while any((state := self._state()).values()):
            if time.monotonic() > deadline or len(skipped_for) > 200:
                raise RuntimeError(f"The workers never finished {state}. See {self.site.log_file}.")
            if not state["running"]:
                skipped_for.append(state["due"])
                self.clock.skip(SLOWEST_LOOK)
                time.sleep(0.2)
            time.sleep(0.1)

    def _state(self):
        if self.site.process.poll() is not None or self.watcher.poll() is not None:
            raise RuntimeError(f"Kebivo stopped:\n{self.site.log}")
        print(file=self.watcher.stdin, flush=True)
        return json.loads(self.watcher.stdout.readline())

    def call(self, method, route, **options):
        headers = {"Authorization": f"Bearer {self.token}"}
        reply = requests.request(method, f"{self.url}/api/v1/{route}", headers=headers, timeout=120, **options)
        reply.raise_for_status()
        return reply.json()

    def close(self):
        if self.watcher:
            self.watcher.communicate()
        self.site.close()


def allowed_networks():
    """A judge may be on a private network of the caller's."""
    return ",".join(filter(None, ["127.0.0.0/8", os.environ.get("KEBIVO_ALLOW_NETWORKS")]))
