import json
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.db import OperationalError
from django.utils import timezone

from feedback.gaps.models import Report
from feedback.gaps.status import resolve_group
from kebivo.core.models import Project, RateWindow, Token
from tests.support.threads import at_once

GAP = {"event_type": "knowledge_gap", "question": "Can I carry leave over?"}
CORRECTION = {**GAP, "event_type": "knowledge_correction", "correction": "Five days."}


def post(client, body=GAP, key=None, content_type="application/json"):
    data = body if isinstance(body, str | bytes) else json.dumps(body)
    return client.post("/api/v1/feedback", data, content_type, headers={} if key is None else {"Idempotency-Key": key})


def refusal(reply):
    assert reply.json()["error"]["request_id"] == reply["X-Request-ID"]
    return reply.status_code, reply.json()["error"]["code"]


def nested(levels):
    return {"in": nested(levels - 1)} if levels else 1


def test_a_report_is_stored_tidied_and_pending(api, project):
    Project.objects.update(default_tags=["support"])
    body = {**GAP, "question": " Why?\n", "context": "  ", "agent_id": None, "tags": ["Annual Leave", "ＨＲ", "hr"]}

    reply = post(api(), {**body, "metadata": nested(8)})

    stored = Report.objects.get()
    assert reply.status_code == 202
    assert reply.json() == {"event_id": str(stored.id), "status": "accepted", "processing_status": "pending"}
    assert (stored.question, stored.context, stored.state) == ("Why?", "", "pending")
    assert stored.tags == ["annual-leave", "hr", "support"]


@pytest.mark.parametrize(
    ("change", "field", "code"),
    [
        ({"question": " "}, "question", "required"),
        ({"question": "secret" * 2000}, "question", "max_length"),
        ({"question": 5}, "question", "invalid"),
        ({"question": "secret\x1b"}, "question", "invalid_characters"),
        ({"question": "secret\ud800"}, "question", "invalid_characters"),
        ({"event_type": "secret"}, "event_type", "invalid_choice"),
        ({"event_type": "knowledge_correction"}, "correction", "required"),
        ({"correction": "secret"}, "correction", "not_allowed"),
        ({"colour": "secret"}, "colour", "unknown_field"),
        ({"tags": "secret"}, "tags", "invalid"),
        ({"tags": ["secret!"]}, "tags", "invalid_tag"),
        ({"tags": list("abcdefghijklmnopqrstu")}, "tags", "max_length"),
        ({"metadata": []}, "metadata", "invalid"),
        ({"metadata": nested(9)}, "metadata", "max_depth"),
        ({"metadata": {"a": "é" * 4100}}, "metadata", "max_size"),
        ({"metadata": {"secret\0": 1}}, "metadata", "invalid_characters"),
    ],
)
def test_a_bad_field_is_named_and_its_text_is_not_repeated(api, change, field, code):
    reply = post(api(), {**GAP, **change})

    assert refusal(reply) == (422, "validation_error")
    assert [(each["field"], each["code"]) for each in reply.json()["error"]["details"]["fields"]] == [(field, code)]
    assert "secret" not in reply.text
    assert not Report.objects.exists()


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("{", (400, "bad_request")),
        (b'{"question": "\xff"}', (400, "bad_request")),
        ('{"metadata": {"n": NaN}}', (400, "bad_request")),
        ("[" * 100_000, (400, "bad_request")),
        ("null", (422, "validation_error")),
        (" " * 131_073, (413, "payload_too_large")),
    ],
    ids=range(6),
)
def test_a_bad_body_is_refused(api, body, expected):
    assert refusal(post(api(), body)) == expected


def test_other_mistakes_get_the_same_envelope(api):
    assert refusal(post(api(), content_type="text/plain")) == (415, "unsupported_media_type")
    assert refusal(api().post("/api/v1/feedback/")) == (404, "not_found")
    assert refusal(api().delete("/api/v1/groups")) == (405, "method_not_allowed")
    assert refusal(post(api(), key="has space")) == (400, "invalid_idempotency_key")
    assert api().get("/api/v1/groups", headers={"Accept": "text/html"}).json()["items"] == []


@pytest.mark.parametrize(
    "spoil",
    [
        lambda: Token.objects.all().delete(),
        lambda: Token.objects.update(revoked_at=timezone.now()),
        lambda: Token.objects.update(expires_at=timezone.now()),
        lambda: Project.objects.update(is_active=False),
    ],
)
def test_a_dead_token_is_unauthorized(api, spoil):
    client = api()
    spoil()

    reply = post(client)

    assert (*refusal(reply), reply["WWW-Authenticate"]) == (401, "unauthorized", "Bearer")


def test_corrections_need_the_scope_and_the_projects_consent(api):
    assert post(api("feedback:gap"), CORRECTION).json()["error"]["details"] == {"required_scope": "feedback:correction"}
    assert refusal(post(api(), CORRECTION)) == (403, "corrections_disabled")
    Project.objects.update(accept_corrections=True)
    assert post(api("feedback:correction"), CORRECTION).status_code == 202


def test_a_key_replays_the_same_content_within_its_project(api, other_project):
    first, again = post(api(), key="k"), post(api(), {**GAP, "context": None, "tags": []}, key="k")

    assert (again.json(), again["Idempotent-Replayed"]) == (first.json(), "true")
    assert refusal(post(api(), {**GAP, "question": "Other?"}, key="k")) == (409, "idempotency_conflict")
    assert post(api(project=other_project), key="k").json() != first.json()


def test_racing_twins_are_stored_once(api, transactional_db):
    replies = at_once(*(lambda client=client: post(client, key="k") for client in [api() for _ in range(8)]))

    assert {reply.json()["event_id"] for reply in replies} == {str(Report.objects.get().id)}
    assert sum("Idempotent-Replayed" in reply for reply in replies) == 7


def test_the_rate_limit_is_per_token_and_minute(api, settings):
    settings.RATE_LIMIT = 2
    client = api()

    *_, last = replies = [post(client) for _ in range(3)]

    assert [reply.status_code for reply in replies] == [202, 202, 429]
    assert 1 <= int(last["Retry-After"]) <= 60
    assert post(api()).status_code == 202
    RateWindow.objects.update(started_at=timezone.now() - timedelta(seconds=61))
    assert [post(client).status_code for _ in range(3)] == [202, 202, 429]


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        (OperationalError("database is locked"), (503, "storage_busy")),
        (KeyError(GAP["question"]), (500, "internal_error")),
    ],
)
def test_a_fault_gets_the_envelope_and_logs_no_report_text(api, monkeypatch, caplog, fault, expected):
    def fail(*args, **kwargs):
        raise fault

    monkeypatch.setattr(Report, "save", fail)

    assert refusal(post(api())) == expected
    assert GAP["question"] not in caplog.text


@pytest.mark.parametrize(("sort", "order"), [("occurrences", "bdca"), ("last_seen", "dcba")])
def test_groups_are_paged_in_order(api, report, owner, other_project, sort, order):
    for question in "babbcd":
        report(question)
    report("correction", event_type="knowledge_correction")
    report("foreign", project=other_project)
    resolve_group(report("resolved"), by=owner, note="")

    first = api().get("/api/v1/groups", {"sort": sort, "limit": 3}).json()
    second = api().get("/api/v1/groups", {"sort": sort, "cursor": first["next_cursor"]}).json()

    assert "".join(item["question"] for item in first["items"] + second["items"]) == order
    assert second["next_cursor"] is None
    other_query = {"sort": sort, "cursor": first["next_cursor"], "status": ["open", "resolved"]}
    assert refusal(api().get("/api/v1/groups", other_query)) == (400, "bad_request")
    assert refusal(api().get("/api/v1/groups", {"limit": 51})) == (422, "validation_error")


def test_health_needs_no_token(client, db):
    assert [client.get(f"/health/{kind}").status_code for kind in ("live", "ready")] == [200, 200]


def test_the_schema_is_valid(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yaml")

    assert "/api/v1/feedback:" in (tmp_path / "schema.yaml").read_text()
