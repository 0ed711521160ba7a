import json

import pytest
import requests
from mcp import MCPError

from tests.support.mcp_client import with_mcp_client
from tests.support.servers import wait_for

QUESTION = {"question": "Can I carry leave over?"}
SCOPES = ("feedback:gap", "feedback:correction", "gaps:read")


@pytest.fixture(scope="module")
def live(module_site):
    module_site.apply(projects=[{"name": "closed"}, {"name": "open", "accept_corrections": True}])
    tokens = {"gap": ("open", SCOPES[0]), "open": ("open", *SCOPES), "closed": ("closed", *SCOPES)}
    module_site.auth = {name: {"Authorization": f"Bearer {module_site.token(*args)}"} for name, args in tokens.items()}
    return module_site.serve()


def call(live, who, tool, **arguments):
    async def use(client):
        try:
            return await client.call_tool(tool, arguments)
        except MCPError as error:
            return error

    return with_mcp_client(f"{live.url}/mcp", live.auth[who], use)


def rpc(live, method, params, **headers):
    headers = {**live.auth["gap"], "Accept": "application/json, text/event-stream", **headers}
    body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return requests.post(f"{live.url}/mcp", json=body, headers=headers, allow_redirects=False)


@pytest.mark.parametrize(
    ("who", "names"),
    [
        ("gap", ["report_knowledge_gap"]),
        ("closed", ["report_knowledge_gap", "list_open_gaps"]),
        ("open", ["report_knowledge_gap", "submit_knowledge_correction", "list_open_gaps"]),
    ],
)
def test_tools_are_listed_by_scope_and_policy(live, who, names):
    listed = with_mcp_client(f"{live.url}/mcp", live.auth[who], lambda client: client.list_tools())

    assert [tool.name for tool in listed.tools] == names


def test_a_report_is_accepted_and_its_key_is_shared_with_rest(live):
    result = call(live, "open", "report_knowledge_gap", **QUESTION, idempotency_key="k")
    again = call(live, "open", "report_knowledge_gap", **QUESTION, idempotency_key="k")
    body, headers = {"event_type": "knowledge_gap", **QUESTION}, {**live.auth["gap"], "Idempotency-Key": "k"}
    event_id = requests.post(f"{live.url}/api/v1/feedback", json=body, headers=headers).json()["event_id"]

    assert (
        result.structured_content == json.loads(result.content[0].text) == {"event_id": event_id, "status": "accepted"}
    )
    assert again.structured_content == {**result.structured_content, "replayed": True}
    listed = wait_for(lambda: call(live, "open", "list_open_gaps").structured_content["items"])
    assert QUESTION["question"] in [item["question"] for item in listed]


def test_a_correction_is_unverified_or_unknown(live):
    accepted = call(live, "open", "submit_knowledge_correction", **QUESTION, correction="Yes.")
    unknown = call(live, "closed", "submit_knowledge_correction", **QUESTION, correction="Yes.")

    assert accepted.structured_content["verification_status"] == "unverified"
    assert (unknown.code, unknown.message) == (-32602, "Unknown tool: submit_knowledge_correction")


@pytest.mark.parametrize(
    ("arguments", "field"), [({}, "question"), ({**QUESTION, "idempotency_key": 1}, "idempotency_key")]
)
def test_a_refused_call_names_its_fields(live, arguments, field):
    result = call(live, "gap", "report_knowledge_gap", **arguments)

    error = result.structured_content["error"]
    assert (result.is_error, error["code"], error["fields"][0]["field"]) == (True, "validation_error", field)


@pytest.mark.parametrize("version", ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"])
def test_older_clients_connect(live, version):
    hello = {"protocolVersion": version, "capabilities": {}, "clientInfo": {"name": "old", "version": "1"}}
    params = {"name": "report_knowledge_gap", "arguments": QUESTION}

    assert rpc(live, "initialize", hello).json()["result"]["protocolVersion"] == version
    result = rpc(live, "tools/call", params, **{"MCP-Protocol-Version": version}).json()["result"]
    assert result["structuredContent"]["status"] == "accepted"


def test_strangers_are_refused(live):
    assert rpc(live, "tools/list", {}, Authorization="Bearer wrong").headers["WWW-Authenticate"] == "Bearer"
    assert rpc(live, "tools/list", {}, Host="other.example").status_code == 421
    assert rpc(live, "tools/list", {}, Origin="https://other.example").status_code == 403
    assert rpc(live, "tools/list", {}, Origin=live.url).headers["X-Request-ID"]


@pytest.mark.parametrize("path", ["/mcp", "/api/v1/feedback"])
@pytest.mark.parametrize("chunked", [True, False])
def test_a_body_over_the_limit_is_refused(live, path, chunked):
    headers = {**live.auth["gap"], "Content-Type": "application/json"}

    reply = requests.post(live.url + path, iter([b" " * 70_000] * 2) if chunked else b" " * 140_000, headers=headers)

    assert (reply.status_code, reply.json()["error"]["code"]) == (413, "payload_too_large")


def test_a_chunked_report_is_accepted(live):
    chunks = iter([b'{"event_type": "knowledge_gap",', b' "question": "In pieces?"}'])
    headers = {**live.auth["gap"], "Content-Type": "application/json"}

    assert requests.post(f"{live.url}/api/v1/feedback", chunks, headers=headers).status_code == 202


def test_the_api_docs_load_from_this_server_alone(live, page):
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))

    page.goto(f"{live.url}/api/v1/docs")
    page.get_by_text("List gap groups").wait_for()

    assert all(url.startswith((live.url, "data:")) for url in fetched)
    assert not page.errors


def post(live, body, **headers):
    return requests.post(f"{live.url}/mcp", json=body, headers={**live.auth["gap"], **headers})


def reporting(id, **arguments):
    params = {"name": "report_knowledge_gap", "arguments": {**QUESTION, **arguments}}
    return {"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params}


def test_a_clients_quirks_lose_no_question_and_are_named(live):
    cases = [
        ({"tags": '["travel"]'}, ["travel"], []),
        ({"tags": "travel, Sick Leave", "conversation_id": 7, "context": None}, ["travel", "sick-leave"], []),
        ({"toolCallId": "call_1"}, [], [("toolCallId", "unknown_field")]),
        ({"tags": ["a/b", "travel"]}, ["travel"], [("tags", "invalid_tag")]),
        ({"tags": [f"t{n}" for n in range(21)]}, [f"t{n}" for n in range(20)], [("tags", "max_length")]),
        ({"context": "x" * 4001, "tags": {}}, [], [("context", "max_length"), ("tags", "invalid")]),
    ]

    results = [post(live, reporting(1, **case[0])).json()["result"]["structuredContent"] for case in cases]

    stored = {report["id"]: report for report in live.reports("open")}
    for result, (_, tags, dropped) in zip(results, cases, strict=True):
        assert sorted(stored[result["event_id"]].get("tags") or []) == sorted(tags)
        assert [(each["field"], each["code"]) for each in result.get("dropped", [])] == dropped


@pytest.mark.parametrize("quirk", [{"tags": '["travel"]'}, {"tags": ["a/b"]}, {"toolCallId": "call_1"}])
def test_rest_refuses_the_same_quirks(live, quirk):
    body = {"event_type": "knowledge_gap", **QUESTION, **quirk}

    assert requests.post(f"{live.url}/api/v1/feedback", json=body, headers=live.auth["gap"]).status_code == 422


def test_a_client_that_accepts_only_events_gets_one(live):
    reply = post(live, reporting(1), Accept="text/event-stream")

    assert reply.headers["Content-Type"].startswith("text/event-stream")
    assert json.loads(reply.text.partition("data: ")[2])["result"]["structuredContent"]["status"] == "accepted"


def test_a_batch_is_answered_message_by_message(live):
    notice = {"jsonrpc": "2.0", "method": "notifications/initialized"}

    first, bad, last = post(live, [reporting(1), notice, 7, reporting("b")]).json()

    assert (first["id"], bad["error"]["code"], last["id"]) == (1, -32600, "b")
    assert last["result"]["structuredContent"]["status"] == "accepted"
    assert post(live, [notice]).status_code == 202
    assert post(live, []).status_code == post(live, [notice] * 101).status_code == 400
    assert post(live, [reporting(1)], **{"MCP-Protocol-Version": "2025-06-18"}).status_code == 400


def test_a_client_of_the_sse_transport_is_told_what_to_use(live):
    reply = requests.get(f"{live.url}/mcp", headers={**live.auth["gap"], "Accept": "text/event-stream"})

    assert (reply.status_code, reply.headers["Allow"]) == (405, "POST")
    assert "Streamable HTTP" in reply.json()["error"]["message"]


def test_a_listed_gap_has_its_topic_work_and_note(live, tmp_path):
    notes = tmp_path / "notes"
    notes.mkdir()
    (notes / "leave.md").write_text("# Leave\n\n## Carrying over\n\nYou can carry five days of leave over.\n")
    live.apply(
        knowledge_bases=[{"name": "handbook", "path": str(notes)}],
        projects=[{"name": "noted", "knowledge_base": "handbook"}],
    )
    live.auth["noted"] = {"Authorization": f"Bearer {live.token('noted', *SCOPES)}"}
    call(live, "noted", "report_knowledge_gap", **QUESTION)

    def with_a_note():
        return [item for item in call(live, "noted", "list_open_gaps").structured_content["items"] if item["note"]]

    assert wait_for(with_a_note, timeout=60)[0]["topic"] is None  # this site has no sentence model
    topic_id = live.python(
        "topic = Project.objects.get(name='noted').topics.create(name='Leave', is_named_by_hand=True)\n"
        "topic.project.gap_groups.update(topic=topic); print(topic.pk)"
    )

    [gap] = with_a_note()
    assert gap["topic"] == {"id": topic_id, "name": "Leave"}
    assert gap["work"] in ("missed", "look")
    assert (gap["note"]["path"], gap["note"]["title"]) == ("leave.md", "Leave")
    assert "Carrying over" in gap["note"]["heading"]


def test_gaps_are_listed_by_status(live):
    call(live, "closed", "report_knowledge_gap", **QUESTION)
    wait_for(lambda: call(live, "closed", "list_open_gaps").structured_content["items"], timeout=120)
    live.python("GapGroup.objects.filter(project__name='closed').update(status='resolved')")

    def listed(**arguments):
        return {
            item["status"] for item in call(live, "closed", "list_open_gaps", **arguments).structured_content["items"]
        }

    assert listed() == set()
    assert listed(status=["open", "resolved"]) == listed(status="resolved") == {"resolved"}
    assert call(live, "closed", "list_open_gaps", status=["solved"]).is_error


def test_the_longest_report_fits_in_any_script(live):
    reply = post(live, reporting(1, question="問" * 10_000, previous_answer="答" * 10_000, context="文" * 4_000))

    assert reply.json()["result"]["structuredContent"].keys() == {"event_id", "status"}
