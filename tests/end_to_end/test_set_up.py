"""From an empty installation to Write next and an answer rate, in a browser. Each snippet is run as it is shown."""

import json
import os
import re
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.browser import sign_in
from tests.support.cast import PASSWORD
from tests.support.conversations import ANSWER, DECLINE, LEAVE, VPN
from tests.support.mcp_client import with_mcp_client

ADMINISTRATOR = "ada@example.com"
NAME = 'Zoë\'s "$HR" helper'
"""It must come through a shell, Python and JSON unchanged."""
PATIENCE = 60_000
TRACED = f"""
import json
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
provider = TracerProvider()
provider.add_span_processor(SimpleSpanProcessor(OTLPSpanExporter()))
said = lambda role, text: json.dumps([{{"role": role, "parts": [{{"type": "text", "content": text}}]}}])
provider.get_tracer("agent").start_span("chat", attributes={{
    "gen_ai.operation.name": "chat",
    "gen_ai.input.messages": said("user", {LEAVE!r}),
    "gen_ai.output.messages": said("assistant", {ANSWER!r}),
}}).end()
"""
AGENTS = {
    "LangGraph or LangChain": f"""
from langchain.agents import create_agent
create_agent("openai:scripted", []).invoke({{"messages": [{{"role": "user", "content": {LEAVE!r}}}]}})
""",
    "OpenAI Agents SDK": f"""
import sys
from agents import Agent, OpenAIChatCompletionsModel, Runner
from openai import AsyncOpenAI
Runner.run_sync(Agent(name=sys.argv[1], model=OpenAIChatCompletionsModel("scripted", AsyncOpenAI())), {LEAVE!r})
""",
}


@pytest.fixture(scope="module")
def live(module_site):
    return module_site.serve(KEBIVO_EMBEDDING_MODEL="off")


@pytest.fixture
def home(live, page):
    """The first test makes the administrator, as the link that the server prints offers."""
    page.set_default_timeout(PATIENCE)
    if page.goto(re.search(r"http\S+/welcome/\S+", live.log)[0]).ok:
        page.fill("[name=email]", ADMINISTRATOR)
        page.fill("[name=password]", PASSWORD)
        with page.expect_navigation():
            page.press("[name=password]", "Enter")
    else:
        page.goto(f"{live.url}/admin/")
        sign_in(page, ADMINISTRATOR)
    page.errors.clear()
    return page


def sees(page, text):
    expect(page.locator("#content").get_by_text(text).first).to_be_visible(timeout=PATIENCE)


def faults(page):
    found = Axe().run(page, context="#content").response["violations"]
    return [(each["id"], each["nodes"][0]["html"]) for each in found] + page.errors


def step(page, live, name):
    page.goto(f"{live.url}/admin/")
    page.locator(".k-step").get_by_role("link", name=name).click()


def connect(page, live, way, name):
    page.goto(f"{live.url}/admin/connect/")
    page.get_by_label("What is the agent called?").fill(name)
    page.get_by_label(way).check()
    page.get_by_role("button", name="Show what to send").click()
    sees(page, "hasn't heard from the agent")
    return page.locator("pre").all_text_contents()


def run(*command, **env):
    own = {name: value for name, value in os.environ.items() if not name.startswith(("OTEL_", "OPENAI_"))}
    done = subprocess.run(command, env={**own, "LANGSMITH_TRACING": "false", **env}, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_first_steps_lead_to_write_next_and_an_answer_rate(live, home):
    page, day = home, f"{datetime.now(UTC) - timedelta(days=20):%Y-%m-%d}"
    notes = live.write("notes/leave.md", f"# Parental leave\n\n{ANSWER}\n").parent
    rows = ["When,Ticket title,Question,Answer", f'{day},Leave,{LEAVE},"{ANSWER}"', f"{day},Laptop,{VPN},{DECLINE}"]

    step(page, live, "Add your notes")
    page.fill("[name=name]", "Handbook")
    page.check("[name=kind][value=folder]")
    page.fill("[name=path]", str(notes))
    with page.expect_navigation():
        page.press("[name=path]", "Enter")
    step(page, live, "Upload past questions")
    page.set_input_files("[name=file]", live.write("chats.csv", "\n".join(rows)))
    assert faults(page) == []
    page.get_by_role("button", name="Show the preview").click()
    for column, shown in (("ticket title", "Laptop"), ("question", VPN)):
        page.get_by_label("The question", exact=True).select_option(label=column)
        sees(page, shown)
    assert faults(page) == []
    page.get_by_role("button", name="Import 2 replies").click()
    sees(page, "2 replies imported")
    imported = page.url
    assert faults(page) == []

    page.get_by_role("link", name="See what to write next").click()
    sees(page, VPN)
    page.goto(f"{live.url}/admin/progress/")
    sees(page, "50%")

    page.goto(imported)
    page.get_by_text("Was it a mistake?").click()
    assert faults(page) == []
    page.get_by_role("button", name="Remove this upload").click()
    sees(page, "the gaps that it alone opened are gone")

    [request] = connect(page, live, "Plain HTTP", NAME)
    run("sh", "-c", request)
    sees(page, "Yes, it is connected.")
    sees(page, "Connected A conversation has arrived")
    assert faults(page) == []
    page.reload()
    assert "kbv_" not in page.content()


def test_each_traced_agent_is_heard_from(live, home, web_server):
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": ANSWER}}
    reply = {"id": "1", "object": "chat.completion", "created": 0, "model": "scripted", "choices": [choice]}
    model = {"OPENAI_BASE_URL": web_server(lambda request: (200, reply)).url, "OPENAI_API_KEY": "none"}

    for way in ("OpenTelemetry", *AGENTS):
        [snippet] = connect(home, live, way, name := f"{NAME} on {way}")
        if way in AGENTS:
            run(sys.executable, "-c", snippet + AGENTS[way], name, **model)
        else:
            run("sh", "-c", f'{snippet}"$0" -c "$1"', sys.executable, TRACED)
        for text in ("Connected A conversation has arrived", LEAVE, ANSWER):
            sees(home, text)


def test_an_mcp_agents_first_report_leads_to_its_gap(live, home):
    config, instructions = connect(home, live, "MCP", f"{NAME} on MCP")
    server, agent_id = json.loads(config)["mcpServers"]["kebivo"], json.loads(re.search(r'".*"', instructions)[0])
    arguments = {"question": "Who pays for parking?", "agent_id": agent_id}

    with_mcp_client(
        server["url"], server["headers"], lambda client: client.call_tool("report_knowledge_gap", arguments)
    )

    sees(home, "Connected A report has arrived")
    home.get_by_role("link", name="Open its gap").click()
    sees(home, "Who pays for parking?")
