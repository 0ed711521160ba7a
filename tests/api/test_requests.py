"""What every route shares: the order of refusals, the body, pages, and the routes that need no token."""

import json
import uuid

import pytest
from django.core import signing

from feedback.gaps.models import GapGroup, Report
from kebivo.api.parsers import BODY_LIMIT

JSON = "application/json"
GAP = json.dumps({"event_type": "knowledge_gap", "question": "Où?"}, ensure_ascii=False).encode()


def send(client, method, path, body=b"", content_type=JSON):
    return client.generic(method, f"/api/v1/{path}", body, content_type, CONTENT_TYPE=content_type)


def refusal(reply):
    return reply.status_code, reply.json()["error"]["code"]


@pytest.mark.parametrize(
    ("body", "content_type", "expected"),
    [
        pytest.param(b"", JSON, (400, "bad_request"), id="empty"),
        pytest.param(b"", "text/plain", (415, "unsupported_media_type"), id="empty text"),
        pytest.param(b"a=1", "application/x-www-form-urlencoded", (415, "unsupported_media_type"), id="a form"),
        pytest.param(GAP, "*/*", (415, "unsupported_media_type"), id="any type"),
        pytest.param(GAP.ljust(BODY_LIMIT + 1), "text/plain", (413, "payload_too_large"), id="size before type"),
        pytest.param(b'{"metadata": {"a": NaN}}', JSON, (400, "bad_request"), id="NaN"),
        pytest.param(GAP.decode().encode("latin-1"), f"{JSON}; charset=latin-1", (400, "bad_request"), id="Latin-1"),
        pytest.param(b"null", JSON, (422, "validation_error"), id="null"),
    ],
)
def test_a_bad_body_is_refused(api, body, content_type, expected):
    assert refusal(send(api(), "POST", "feedback", body, content_type)) == expected


@pytest.mark.parametrize(
    ("body", "content_type"),
    [(b"\xef\xbb\xbf" + GAP, JSON), (GAP, "Application/JSON; charset=latin-1"), (GAP.ljust(BODY_LIMIT), JSON)],
    ids=["a BOM", "a wrong charset", "the largest"],
)
def test_a_body_is_read_as_utf_8(api, body, content_type):
    assert send(api(), "POST", "feedback", body, content_type).status_code == 202
    assert Report.objects.get().question == "Où?"


def test_a_routes_own_limit_may_pass_djangos(api, settings):
    body = b"{}".ljust(settings.DATA_UPLOAD_MAX_MEMORY_SIZE + 1)

    reply = send(api("activity:write"), "POST", "activity", body)

    assert [field["field"] for field in reply.json()["error"]["details"]["fields"]] == ["events"]


@pytest.mark.parametrize("method", ["HEAD", "OPTIONS", "PUT"])
def test_an_unlisted_method_is_refused_after_the_token_and_before_the_scope(api, client, method):
    reply = send(api("feedback:gap"), method, "groups")

    assert (reply.status_code, reply["Allow"]) == (405, "GET")
    assert send(client, method, "groups").status_code == 401


def test_refused_requests_count_and_the_limit_comes_before_the_scope(api, settings):
    settings.RATE_LIMIT, client = 2, api("feedback:gap")

    replies = [send(client, method, "groups") for method in ("GET", "PUT", "GET")]

    assert [reply.status_code for reply in replies] == [403, 405, 429]
    assert 1 <= int(replies[-1]["Retry-After"]) <= 60


def test_a_missing_rejection_is_told_after_the_scope_and_before_a_bad_body(api):
    path = f"feedback/{uuid.uuid4()}/status"

    assert refusal(send(api("reviews:read"), "PATCH", path, b"{}")) == (403, "scope_required")
    assert refusal(send(api("reviews:write"), "PATCH", path, b"{}")) == (404, "not_found")


def test_a_page_past_the_end_is_empty_and_a_bad_one_is_listed_with_the_other_fields(api):
    client = api("reviews:read")

    assert client.get("/api/v1/feedback?page=9&cache=1").json() == {"items": [], "total": 0, "page": 9, "page_size": 20}
    fields = client.get("/api/v1/feedback?page=last&page_size=101&status=x").json()["error"]["details"]["fields"]
    assert [field["field"] for field in fields] == ["page", "page_size", "status"]


def test_a_cursor_as_0_8_0_signed_it_still_leads_to_the_next_page(api, project):
    *_, last_seen = (
        GapGroup.objects.create(project=project, event_type="knowledge_gap", question=str(n), occurrence_count=n)
        for n in (1, 3, 2)
    )
    signer = signing.Signer(salt=f"groups {project.pk} occurrence_count ['open']")

    page = api("gaps:read").get("/api/v1/groups", {"cursor": signer.sign_object(["2", str(last_seen.pk)])}).json()

    assert ([group["question"] for group in page["items"]], page["next_cursor"]) == (["1"], None)


def test_the_api_keeps_the_sites_guards_and_headers(api):
    client = api()

    reply = send(client, "POST", "feedback", GAP)

    assert (reply["X-Frame-Options"], reply["X-Content-Type-Options"]) == ("DENY", "nosniff")
    assert int(reply["Content-Length"]) == len(reply.content)
    assert client.post("/api/v1/feedback", GAP, JSON, headers={"Host": "elsewhere.example"}).status_code == 400
    assert Report.objects.count() == 1


def test_the_schema_and_its_page_need_no_token(client, db):
    assert client.get("/api/v1/schema").content.startswith(b"openapi:")
    assert "/api/v1/groups" in json.loads(client.get("/api/v1/schema?format=json").content)["paths"]
    assert client.get("/api/v1/docs").status_code == 200
    assert client.options("/api/v1/docs").status_code == 405
