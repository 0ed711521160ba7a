import gzip
import json
import tracemalloc
import zlib
from datetime import timedelta

import pytest
from django.db import OperationalError
from django.test import Client
from django.utils import timezone
from google.protobuf import json_format
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from audit.conversations.otlp import api as receiver
from audit.conversations.otlp.compression import LARGEST_EXPORT
from audit.conversations.otlp.encodings import JSON, PROTOBUF
from audit.conversations.unanswered.pushed import search_quiet_conversations
from audit.models import PostedEvent
from feedback.gaps.models import Report
from tests.support.otel import (
    DECLINED,
    QUESTION,
    as_protobuf,
    chat,
    log_record,
    logs,
    root,
    said,
    span,
    span_id,
    trace_id,
    traces,
)

GOOD = span(1, chat(QUESTION, DECLINED), parent=99)
both_encodings = pytest.mark.parametrize("content_type", [PROTOBUF, JSON])


@pytest.fixture
def push(api):
    own_client = api("activity:write")

    def send(export, content_type=JSON, *, to="traces", client=own_client, encoding=""):
        if isinstance(export, dict):
            export = as_protobuf(export) if content_type == PROTOBUF else json.dumps(export)
        return client.generic("POST", f"/v1/{to}", export, CONTENT_TYPE=content_type, HTTP_CONTENT_ENCODING=encoding)

    return send


def decoded(response, kind):
    if response["Content-Type"] == JSON:
        return json_format.Parse(response.content, kind())
    return kind.FromString(response.content)


def found():
    PostedEvent.objects.update(received_at=timezone.now() - timedelta(minutes=1))
    search_quiet_conversations()
    return list(Report.objects.values_list("origin", "question", "agent_id", "conversation_id"))


@both_encodings
def test_a_batch_that_comes_twice_is_stored_once_without_unrelated_spans(push, content_type):
    query = span(2, {"db.system": "postgresql", "db.statement": "SELECT 1"}, parent=99)
    request = root({"http.route": "/secret", "session.id": "s", "user.id": "u"})

    replies = [push(traces(GOOD, query, request), content_type) for _ in range(2)]

    empty = b"{}" if content_type == JSON else b""
    assert {(each.status_code, each["Content-Type"], each.content) for each in replies} == {(200, content_type, empty)}
    assert list(PostedEvent.objects.order_by("pk").values_list("agent", "session", "message_id", "user_reference")) == [
        ("sales-bot", trace_id(1), span_id(1), ""),
        ("sales-bot", "s", "", "u"),
    ]
    assert "secret" not in str(list(PostedEvent.objects.values_list("body")))
    assert found() == [("declined", QUESTION, "sales-bot", "s")]


def test_of_spans_that_only_repeat_the_conversations_id_one_is_stored(push):
    push(traces(GOOD, *(span(n, {"db.system": "postgresql", "session.id": "s"}) for n in range(2, 20))))

    assert PostedEvent.objects.count() == 2


def test_a_dispute_that_comes_after_its_conversation_was_searched_is_found(push):
    answer, session = "Yes, you can carry over ten days.", {"session.id": "s"}
    dispute = [said("user", QUESTION), said("assistant", answer), said("user", "That's wrong.")]
    push(traces(span(1, chat(QUESTION, answer, **session))))
    assert found() == []

    push(traces(span(1, chat(dispute, "Sorry about that.", **session), trace=2, during=(1, 20))))

    assert found() == [("disputed", QUESTION, "sales-bot", "s")]


@pytest.mark.parametrize("rating_is_first", [False, True])
def test_a_linked_thumbs_down_opens_a_gap_whichever_comes_first(push, rating_is_first):
    verdict = {"annotations.0.annotation.name": "user_feedback", "annotations.0.annotation.score": 0}
    rating = span(1, verdict, trace=2, links=[{"traceId": trace_id(1), "spanId": span_id(99)}])
    exports = [traces(span(1, chat(QUESTION, "Yes, ten days."), parent=99), root({"session.id": "s"})), traces(rating)]
    first, second = reversed(exports) if rating_is_first else exports

    push(first)
    assert found() == []
    push(second)

    assert found() == [("rated_down", QUESTION, "sales-bot", "s")]


def test_a_rating_over_rest_names_the_models_span(push, api):
    push(traces(span(1, chat(QUESTION, "Yes, ten days."))))

    api().post("/api/v1/ratings", {"rating": "down", "message_id": span_id(1)}, JSON)

    assert found() == [("rated_down", QUESTION, "sales-bot", trace_id(1))]


@both_encodings
def test_log_records_of_a_call_are_one_row_and_other_logs_none(push, content_type):
    records = [
        log_record("gen_ai.user.message", {"content": QUESTION}, second=1),
        log_record("", "Connected to the database.", second=1, attributes={"session.id": "s"}),
        log_record("gen_ai.choice", {"message": {"content": DECLINED}}, second=2),
    ]

    for _ in range(2):
        assert push(logs(*records, service="unknown_service:python"), content_type, to="logs").status_code == 200

    assert PostedEvent.objects.count() == 1
    assert found() == [("declined", QUESTION, "support", trace_id(1))]


@both_encodings
def test_one_bad_span_keeps_the_rest(push, content_type):
    reply = push(traces({**GOOD, "spanId": "0" * 16}, GOOD, {**GOOD, "traceId": "abcd"}), content_type)

    partial = decoded(reply, ExportTraceServiceResponse).partial_success
    assert (reply.status_code, partial.rejected_spans, PostedEvent.objects.count()) == (200, 2, 1)
    assert partial.error_message.startswith("Number 1 of the batch")


def test_a_span_that_is_broken_on_the_wire_keeps_the_rest(push):
    body = as_protobuf(traces(GOOD, {**span(2, {}), "name": "xyz"})).replace(b"\x2a\x03xyz", b"\x2a\x7fxyz")

    assert decoded(push(body, PROTOBUF), ExportTraceServiceResponse).partial_success.rejected_spans == 1
    assert PostedEvent.objects.count() == 1


def test_ids_in_capitals_are_the_same_ids(push):
    push(traces(span(171, chat(QUESTION, DECLINED))))
    push(traces({**span(171, chat(QUESTION, DECLINED)), "spanId": span_id(171).upper()}))

    assert PostedEvent.objects.get().message_id == span_id(171)


def test_nul_half_characters_and_overlong_names_are_stored(push):
    odd = {"session.id": "s\0\ud800" * 200, "user.id": "\udc00", "gen_ai.agent.name": "a" * 999}
    late = {"startTimeUnixNano": str(2**64 - 1), "endTimeUnixNano": "never"}
    in_json = traces(span(1, chat("Why\0 \ud800?", "So\0\ud800.", **odd), **late), service="\0\ud800")
    in_protobuf = as_protobuf(traces(span(2, chat("Why?", "So XXX.")))).replace(b"XXX", b"\xed\xa0\x80")

    assert [push(in_json).content, push(in_protobuf, PROTOBUF).content] == [b"{}", b""]
    assert PostedEvent.objects.exclude(message_id="").count() == 2


@pytest.mark.parametrize(
    ("encoding", "pack"),
    [
        ("gzip", gzip.compress),
        ("deflate", zlib.compress),
        ("GZIP", lambda body: gzip.compress(body[:9]) + gzip.compress(body[9:])),
    ],
)
def test_a_compressed_body_is_read(push, encoding, pack):
    assert push(pack(as_protobuf(traces(GOOD))), PROTOBUF, encoding=encoding).status_code == 200
    assert PostedEvent.objects.count() == 1


@both_encodings
@pytest.mark.parametrize("to", ["traces", "logs", "metrics"])
@pytest.mark.parametrize(
    ("body", "encoding", "status"),
    [
        (b"\xff\xff nonsense", "", 400),
        (b"[" * 100_000, "", 400),
        (b"{}", "gzip", 400),
        (gzip.compress(b"{}", mtime=0)[:-4], "gzip", 400),
        (gzip.compress(b"{}", mtime=0), "", 400),
        (b"{}", "br", 415),
    ],
    ids=["nonsense", "deep", "not gzip", "cut gzip", "unannounced gzip", "brotli"],
)
def test_a_bad_body_gets_a_status_in_its_own_encoding(push, content_type, to, body, encoding, status):
    reply = push(body, content_type, to=to, encoding=encoding)

    assert (reply.status_code, reply["Content-Type"], decoded(reply, Status).code) == (status, content_type, 3)


@pytest.mark.parametrize(
    "body", ['{"events": []}', '{"resourceSpans": 5}', '{"resourceSpans": [5]}', '{"resourceLogs": []}', "[]"]
)
def test_json_that_is_no_export_of_traces_is_refused(push, body):
    assert push(body).status_code == 400


def test_empty_exports_and_metrics_are_accepted(push):
    replies = [push(b"", PROTOBUF), push("{}"), push('{"resourceMetrics": [{}]}', to="metrics")]

    assert {each.status_code for each in replies} == {200}
    assert not PostedEvent.objects.exists()


def test_a_gzip_bomb_is_refused_without_being_unpacked(push):
    bomb = gzip.compress(bytes(16 * 2**20)) * 256
    push("{}")
    tracemalloc.start()
    try:
        reply = push(bomb, PROTOBUF, encoding="gzip")
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()

    assert (reply.status_code, "after decompression" in decoded(reply, Status).message) == (413, True)
    assert peak < 2 * LARGEST_EXPORT


def test_the_limit_is_exact(push):
    def padded_to(size):
        return push(gzip.compress(b"{}".ljust(size), 1), encoding="gzip").status_code

    assert (padded_to(LARGEST_EXPORT), padded_to(LARGEST_EXPORT + 1)) == (200, 413)


def test_who_may_not_send_is_told_why(push, api, project):
    replies = [
        push("{}", client=Client()),
        push("{}", client=api("feedback:gap")),
        api().get("/v1/traces"),
        push("{}", "text/plain"),
    ]
    project.find_gaps = False
    project.save()
    replies.append(push(traces(GOOD)))

    assert [(each.status_code, decoded(each, Status).code) for each in replies] == [
        (401, 16),
        (403, 7),
        (405, 12),
        (415, 3),
        (409, 9),
    ]


def test_what_may_pass_says_when_to_try_again(push, settings, monkeypatch):
    def locked(*args):
        raise OperationalError("database is locked")

    monkeypatch.setattr(receiver, "WAIT_SECONDS", 0)
    with receiver._large_export:
        replies = [push("{}".ljust(receiver.LARGE + 1))]
        assert push("{}").status_code == 200
    monkeypatch.setattr(receiver, "ingest", locked)
    replies.append(push(traces(GOOD), PROTOBUF))
    settings.RATE_LIMIT = 1
    replies.append(next(reply for reply in (push("{}") for _ in range(20)) if reply.status_code == 429))

    assert [each.status_code for each in replies] == [503, 503, 429]
    assert all(int(each["Retry-After"]) > 0 and decoded(each, Status).message for each in replies)


def test_a_span_shows_readably_with_personal_data_masked(push, signed_in, administrator):
    call = {"type": "tool_call", "name": "look_up", "arguments": {"id": "nora.vance@example.com"}}
    told = [said("assistant", "<b>Mail</b> nora.vance@example.com.", call)]
    push(traces(span(1, chat(QUESTION, told, **{"user.id": "nora.vance@example.com"}))))

    listed = signed_in(administrator).get("/admin/audit/postedevent/")
    assert 'href="?q=' in listed.text
    page = signed_in(administrator).get(f"/admin/audit/postedevent/{PostedEvent.objects.get().pk}/change/").text

    assert all(each in page for each in ("A call of a model", QUESTION, "call of look up", "&lt;b&gt;", span_id(1)))
    assert "nora.vance" not in page
