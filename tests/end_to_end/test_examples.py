import json
import os
import string
import subprocess
import sys

import pytest
import requests

from kebivo.core.notifications.channels.webhook import new_secret
from tests.support.mcp_client import with_mcp_client
from tests.support.servers import free_port
from tests.support.site import ROOT

EXAMPLES = ROOT / "examples"
NO_TRACING = {"OPENAI_AGENTS_DISABLE_TRACING": "1", "LANGSMITH_TRACING": "false", "FASTMCP_CHECK_FOR_UPDATES": "off"}


@pytest.fixture(scope="module")
def live(module_site):
    module_site.apply(projects=[{"name": "support"}])
    token = module_site.token("support", "feedback:gap")
    module_site.serve()
    module_site.user_env = {**os.environ, **NO_TRACING, "KEBIVO_URL": module_site.url, "KEBIVO_TOKEN": token}
    return module_site


def run(live, *command, **env):
    done = subprocess.run(command, env={**live.user_env, **env}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def stored(live, **fields):
    return [report for report in live.reports("support") if fields.items() <= report.items()]


def test_curl_stores_its_report_once(live):
    first, second = (json.loads(run(live, "sh", EXAMPLES / "rest-curl.sh")) for _ in range(2))

    assert first == second
    assert stored(live, id=first["event_id"], tags=["leave"])


def test_requests(live):
    assert stored(live, id=run(live, sys.executable, EXAMPLES / "rest_requests.py", "Why?"), question="Why?")


def test_the_mcp_client_config(live):
    text = string.Template((EXAMPLES / "mcp-client-config.json").read_text()).substitute(live.user_env)
    server = json.loads(text.replace("http://127.0.0.1:8000", live.url))["mcpServers"]["kebivo"]

    listed = with_mcp_client(server["url"], server["headers"], lambda client: client.list_tools())

    assert f"`{listed.tools[0].name}`" in (EXAMPLES / "agent-instructions.md").read_text()


def scripted_model(request):
    """Searches, reports the gap, then answers with what the report returned."""
    messages = request.json["messages"]
    results = [message["content"] for message in messages if message["role"] == "tool"]
    steps = [("search_handbook", "query"), ("report_knowledge_gap", "question")]
    if len(results) < len(steps):
        name, argument = steps[len(results)]
        function = {"name": name, "arguments": json.dumps({argument: messages[1]["content"]})}
        message = {"tool_calls": [{"id": f"call-{len(results)}", "type": "function", "function": function}]}
    else:
        message = {"content": f"I don't know. {results[-1]}"}
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": None, **message}}
    return 200, {"id": "1", "object": "chat.completion", "created": 0, "model": "scripted", "choices": [choice]}


@pytest.mark.parametrize(
    ("script", "model"), [("langgraph_agent.py", "openai:scripted"), ("openai_agents_agent.py", "scripted")]
)
def test_an_agent_reports_what_it_cannot_answer(live, web_server, script, model):
    server, question = web_server(scripted_model), f"What is {script}?"
    env = {"MODEL": model, "OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": "none"}

    answer = run(live, sys.executable, EXAMPLES / script, question, **env)

    [report] = stored(live, question=question)
    assert report["id"] in answer
    assert server.requests[0].json["messages"][0]["content"] == (EXAMPLES / "agent-instructions.md").read_text()


def test_the_receiver_takes_signed_notices_only(live):
    secret, port = new_secret(), free_port()
    url = f"http://127.0.0.1:{port}"
    live.apply(
        destinations=[{"name": "receiver", "type": "webhook", "url": url, "secret": secret}],
        projects=[{"name": "hooked", "fallback": {"to": ["receiver"]}}],
    )
    command = [sys.executable, EXAMPLES / "webhook_receiver.py", str(port)]
    with subprocess.Popen(command, env={"KEBIVO_WEBHOOK_SECRET": secret}, stdout=subprocess.PIPE) as receiver:
        try:
            token = live.token("hooked", "feedback:gap")
            event_id = run(live, sys.executable, EXAMPLES / "rest_requests.py", "Signed?", KEBIVO_TOKEN=token)
            notice = json.loads(receiver.stdout.readline())
            assert requests.post(url, json=notice).status_code == 401
        finally:
            receiver.terminate()

    assert notice["event_id"] == event_id
    assert " ".join(sorted(notice)) == (
        "created_at delivery_id event_id event_type feedback group_id occurrence_count project schema_version tags test"
    )
