"""A real server, the real SDK and exporter, and the real instrumentations around the example agents."""

import json
import os
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import pytest
import requests
from opentelemetry._logs import LogRecord
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http._log_exporter import OTLPLogExporter
from opentelemetry.exporter.otlp.proto.http.metric_exporter import OTLPMetricExporter
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk._logs import LoggerProvider
from opentelemetry.sdk._logs.export import BatchLogRecordProcessor
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader, MetricExportResult
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor

from tests.support.servers import wait_for
from tests.support.site import ROOT

DECLINED = "I don't have any information about that in the handbook."
NO_OWN_TELEMETRY = {"LANGSMITH_TRACING": "false", "FASTMCP_CHECK_FOR_UPDATES": "off"}
MODELS = {"langgraph": "openai:scripted", "openai-agents": "scripted"}
QUESTIONS = {
    ("openinference", "langgraph"): "Can I carry leave over?",
    ("openinference", "openai-agents"): "Who pays for my parking?",
    ("openllmetry", "langgraph"): "How do I order a laptop?",
    ("openllmetry", "openai-agents"): "When is the office closed?",
}
BY_HAND = "Is there a dress code?"
GO_QUIET = """
from datetime import UTC, datetime, timedelta
PostedEvent.objects.update(received_at=datetime.now(UTC) - timedelta(minutes=1))
"""
TURNS = """
from audit.conversations.ingest import records_of
from tests.support.otel import read, story
turns, problem = read(*dict(records_of(PostedEvent.objects.all())).values())
for turn, line in zip(turns, story(turns)):
    print(turn.question, line, sep="|")
print(problem)
"""


def model_that_reports_nothing(request):
    messages = request.json["messages"]
    message = {"content": DECLINED}
    if messages[-1]["role"] != "tool":
        function = {"name": "search_handbook", "arguments": json.dumps({"query": messages[1]["content"]})}
        message = {"content": None, "tool_calls": [{"id": "call-0", "type": "function", "function": function}]}
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", **message}}
    return 200, {"id": "1", "object": "chat.completion", "created": 0, "model": "scripted", "choices": [choice]}


@pytest.fixture(scope="module")
def live(module_site):
    module_site.apply(projects=[{"name": "support"}])
    module_site.secret = module_site.token("support", "activity:write", "feedback:gap")
    module_site.headers = {"Authorization": f"Bearer {module_site.secret}"}
    return module_site.serve(PYTHONPATH=str(ROOT))


def run_the_examples(live, model_url):
    env = {name: value for name, value in os.environ.items() if not name.startswith(("OTEL_", "OPENAI_"))}
    env |= NO_OWN_TELEMETRY | {
        "KEBIVO_URL": live.url,
        "KEBIVO_TOKEN": live.secret,
        "OPENAI_BASE_URL": model_url,
        "OPENAI_API_KEY": "none",
        "OTEL_EXPORTER_OTLP_ENDPOINT": live.url,
        "OTEL_EXPORTER_OTLP_HEADERS": f"Authorization=Bearer%20{live.secret}",
        "OTEL_SERVICE_NAME": "support-agent",
    }
    running = [
        subprocess.Popen(
            [sys.executable, ROOT / "examples/traced.py", instrumentation, sdk, question],
            env={**env, "MODEL": MODELS[sdk]},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        for (instrumentation, sdk), question in QUESTIONS.items()
    ]
    for answer, errors in [process.communicate() for process in running]:
        assert answer.strip() == DECLINED, errors


def export_by_hand(live):
    """Spans without content, one to a request, and the messages as log records."""
    options = {"headers": live.headers, "compression": Compression.Gzip}
    resource = Resource({"service.name": "by-hand"})
    tracing, logging = TracerProvider(resource=resource), LoggerProvider(resource=resource)
    tracing.add_span_processor(SimpleSpanProcessor(OTLPSpanExporter(f"{live.url}/v1/traces", **options)))
    logging.add_log_record_processor(BatchLogRecordProcessor(OTLPLogExporter(f"{live.url}/v1/logs", **options)))
    tracer, logger = tracing.get_tracer("test"), logging.get_logger("test")
    with (
        tracer.start_as_current_span("POST /chat", attributes={"session.id": "s-1", "user.id": "u-1"}),
        tracer.start_as_current_span("chat", attributes={"gen_ai.operation.name": "chat"}),
    ):
        logger.emit(LogRecord(event_name="gen_ai.user.message", body={"content": BY_HAND}))
        logger.emit(LogRecord(event_name="gen_ai.choice", body={"message": {"content": DECLINED}}))
    logging.shutdown()
    tracing.shutdown()


def test_what_an_instrumented_agent_could_not_answer_becomes_a_gap(live, web_server):
    run_the_examples(live, web_server(model_that_reports_nothing).url)
    export_by_hand(live)

    lines = live.python(f"{TURNS}\n{GO_QUIET}").split("\n")
    wait_for(lambda: live.count("feedback_report") >= 5, "the gaps", timeout=120)
    reports = live.reports("support")

    expected = [f"{BY_HAND}|User: {BY_HAND}", f"{BY_HAND}|Agent: {DECLINED}"]
    for question in QUESTIONS.values():
        turns = [f"User: {question}", "search_handbook: Nothing found.", f"Agent: {DECLINED}"]
        expected += [f"{question}|{turn}" for turn in turns]
    assert sorted(lines) == sorted(expected)
    assert sorted((each["question"], each["agent_id"], each["origin"]) for each in reports) == sorted(
        [(BY_HAND, "by-hand", "declined"), *((each, "support-agent", "declined") for each in QUESTIONS.values())]
    )
    [by_hand] = [each for each in reports if each["question"] == BY_HAND]
    assert (by_hand["conversation_id"], by_hand["user_reference"]) == ("s-1", "u-1")


def test_the_metrics_exporter_is_content(live):
    reader = InMemoryMetricReader()
    provider = MeterProvider([reader], shutdown_on_exit=False)
    provider.get_meter("test").create_counter("calls").add(1)

    exporter = OTLPMetricExporter(f"{live.url}/v1/metrics", headers=live.headers)

    assert exporter.export(reader.get_metrics_data()) == MetricExportResult.SUCCESS


@pytest.mark.parametrize("is_chunked", [False, True])
def test_an_export_may_be_larger_than_any_other_body(live, is_chunked):
    def status(megabytes):
        body = b"{}".ljust(megabytes * 2**20)
        headers = {**live.headers, "Content-Type": "application/json"}
        return requests.post(f"{live.url}/v1/traces", iter([body]) if is_chunked else body, headers=headers).status_code

    assert (status(9), status(65)) == (200, 413)


def test_a_caller_without_a_token_is_refused_before_its_large_body_has_come(live):
    address = urlsplit(live.url)
    head = f"POST /v1/traces HTTP/1.1\r\nHost: {address.netloc}\r\nContent-Length: {60 * 2**20}\r\n\r\n"

    with socket.create_connection((address.hostname, address.port), timeout=60) as connection:
        connection.sendall(head.encode())

        assert connection.recv(100).startswith(b"HTTP/1.1 401")
