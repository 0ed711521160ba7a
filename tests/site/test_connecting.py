import html
import re
import time

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from kebivo.core.jobs.heartbeat import beat, cluster_names
from kebivo.core.models import Agent, Project, Token
from kebivo.core.tokens import find_token, revoke_token
from kebivo.site.connecting.arrivals import is_local
from knowledge.models import ProjectLink

CONNECT = "/admin/connect/"


class Connected:
    def __init__(self, console, project, way, name="helper"):
        self.console = console
        self.secret = re.search(r"kbv_[\w-]{43}", console.post(CONNECT, _fields(project, way, name)).text)[0]
        self.token = find_token(self.secret)
        self.agent = Client(headers={"Authorization": f"Bearer {self.secret}"})

    def page(self):
        return html.unescape(self.console.get(f"{CONNECT}{self.token.pk}/").text)

    def post(self, path, body):
        return self.agent.post(path, body, content_type="application/json")

    def say(self, *texts, agent="helper"):
        roles, shared = ("user", "assistant") * len(texts), {"agent": agent, "session": agent, "type": "message"}
        events = [
            {**shared, "id": f"{agent}-{text}", "time": time.time() + place, "role": roles[place], "text": text}
            for place, text in enumerate(texts)
        ]
        return self.post("/api/v1/activity", {"events": events})


def _fields(project, way, name="helper"):
    return {"name": name, "way": way, "project": project.pk}


@pytest.fixture
def console(administrator, signed_in, project, handbook):
    ProjectLink.objects.create(project=project, knowledge_base=handbook.row)
    for cluster in cluster_names():
        beat(cluster)
    return signed_in(administrator)


def test_the_token_is_shown_once_and_a_second_click_makes_no_other(console, project, hr):
    fields = {**_fields(project, "mcp"), "team": hr.pk, "_ticket": "one"}

    first, second = (console.post(CONNECT, fields) for _ in range(2))

    token, secret = Token.objects.get(), re.search(r"kbv_[\w-]{43}", first.text)[0]
    assert (token.scopes, Agent.objects.get(name="helper").team) == (["feedback:gap"], hr)
    assert secret in second.text
    assert "no-store" in first["Cache-Control"]
    assert secret not in console.get(f"{CONNECT}{token.pk}/").text + console.get(CONNECT).text


def test_an_agent_is_not_taken_from_its_team(console, project, hr, it):
    Agent.objects.create(name="helper", team=hr)

    reply = console.post(CONNECT, {**_fields(project, "http"), "team": it.pk})

    assert "belongs to hr already" in reply.text
    assert (Agent.objects.get().team, Token.objects.count()) == (hr, 0)


def test_it_waits_and_then_shows_the_agents_own_conversation_as_text(console, project):
    connected = Connected(console, project, "http")
    assert "hasn't heard from the agent" in connected.page()

    connected.say("Who else is there?", "Another agent.", agent="other")
    assert "has arrived from “other”" in connected.page()
    connected.say("<b>Is ann@acme.com</b> in?")
    assert "They hold no reply" in connected.page()
    connected.say("<b>Is ann@acme.com</b> in?", "She is.")

    page = console.get(f"{CONNECT}{connected.token.pk}/").text
    assert (">Connected<" in page, "She is." in page, "&lt;b&gt;Is" in page) == (True, True, True)
    assert not any(text in page for text in ("data-busy", "ann@acme.com", "Another agent."))


def test_spans_without_content_are_named_as_the_cause(console, project):
    connected = Connected(console, project, "opentelemetry")
    attributes = [{"key": "gen_ai.operation.name", "value": {"stringValue": "chat"}}]
    span = {"traceId": "a" * 32, "spanId": "b" * 16, "name": "chat", "attributes": attributes}

    connected.post("/v1/traces", {"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]})

    assert "Turn on the capture of message content" in connected.page()


def test_what_stands_in_the_way_is_said_and_nothing_else(console, project, settings):
    causes = ("is off for", "has no notes yet", "no longer works", "is disabled", "on the same computer")
    settings.BASE_URL = "http://kebivo.example.com"
    connected = Connected(console, project, "http")
    assert not any(cause in connected.page() for cause in causes)

    ProjectLink.objects.all().delete()
    assert connected.say("Hello?").status_code == 409
    assert "what it sent was refused" in connected.page()
    Token.objects.update(last_used_at=None)
    settings.BASE_URL = "http://127.0.0.1:8000"
    Project.objects.update(find_gaps=False, is_active=False)
    revoke_token(connected.token)

    assert [cause for cause in causes if cause not in connected.page()] == []


def test_it_says_when_no_worker_runs(administrator, signed_in, project):
    assert "no gap is opened until" in Connected(signed_in(administrator), project, "mcp").page()


@pytest.mark.parametrize(
    ("url", "expected"),
    [("http://localhost:8000", True), ("http://[::1]", True), ("http://10.0.0.5", False), ("https://k.example", False)],
)
def test_an_address_that_only_this_computer_reaches(url, expected):
    assert is_local(url) is expected


def test_the_pages_take_a_fixed_number_of_queries(console, project):
    def queries(number):
        for each in range(number):
            connected = Connected(console, project, "http", name := f"agent {number} {each}")
        connected.say(*map(str, range(2 * number)), agent=name)
        with CaptureQueriesContext(connection) as captured:
            connected.page(), console.get(CONNECT)
        return len(captured)

    assert queries(1) == queries(5)


def test_only_an_administrator_may_open_them(console, project, owner, signed_in):
    token, client = Connected(console, project, "http").token, signed_in(owner)

    replies = [client.get(CONNECT), client.post(CONNECT, _fields(project, "http")), client.get(f"{CONNECT}{token.pk}/")]

    assert ([reply.status_code for reply in replies], Token.objects.count()) == ([403] * 3, 1)


@pytest.mark.parametrize("way", ["http", "opentelemetry", "langgraph", "mcp"])
def test_the_same_token_sends_ratings_and_the_page_says_so(console, project, way):
    assert "/api/v1/ratings" in console.post(CONNECT, _fields(project, way, "another")).text

    reply = Connected(console, project, way).post("/api/v1/ratings", {"rating": "down", "conversation_id": "c1"})

    assert reply.status_code == 202
