import pytest
import requests
from django.db import OperationalError

from feedback.evals.proposals import prove_proposal, publish_proposal
from feedback.reviews import corrections
from feedback.reviews.models import Pipeline, Rejection
from feedback.reviews.rejections import review
from feedback.reviews.runners import server
from feedback.reviews.transitions import AI, AI_WITH_REVIEW
from kebivo.core.links import console_path
from kebivo.core.models import Delivery, Lease
from tests.support.reviews import REJECTED, worked
from tests.support.servers import free_port

pytestmark = pytest.mark.usefixtures("transactional_db", "loopback_allowed")


def use(pipeline, **fields):
    Pipeline.objects.update(**fields)
    pipeline.refresh_from_db()


@pytest.fixture
def local(pipeline, settings, hr_mail):
    settings.GRAPHS = {
        name: f"tests.support.graphs:{name}" for name in ("scripted", "scripted_async", "scripted_with_memory")
    }
    pipeline.to.add(hr_mail)
    return pipeline


@pytest.fixture(params=["server", "scripted", "scripted_async"])
def runner(request, local):
    if request.param == "server":
        use(local, runner_type="langgraph", url=request.getfixturevalue("graph_server"), assistant="scripted")
    else:
        use(local, graph=request.param)
    return local


def notices():
    return [delivery.payload["event_type"] for delivery in Delivery.objects.order_by("id")]


@pytest.mark.parametrize("then", ["gate", "finish"])
def test_a_correction_gets_the_input_config_and_reason(runner, reject, then):
    given = {"says": "{tone}: {rejection_reason} {rejected_output[text]}", "then": then}
    config = {"configurable": {"tone": "Warm", "thread_id": "the original's"}}

    record = worked(reject(given, config, feedback_handler_type=AI))

    assert record.corrected_output["text"] == 'Warm: Never say "guaranteed". Your refund is guaranteed.'
    assert (record.status, record.correction_run.status) == (
        "resolved",
        "interrupted" if then == "gate" else "succeeded",
    )
    assert Delivery.objects.get().payload["thread_id"] == str(record.correction_run.run_id)
    assert notices() == ["correction_ready"]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"then": "crash"}, "RuntimeError"),
        ({"says": REJECTED["text"], "then": "finish"}, "repeats"),
        ({"says": "Never"}, "fails the eval polite"),
    ],
)
def test_a_bad_correction_is_escalated_with_its_cause(runner, reject, given, cause):
    runner.evals.create(name="polite", eval_type="not_contains", config={"value": "never"})

    record = worked(reject(given, feedback_handler_type=AI))

    assert (record.status, notices()) == ("escalated", ["rejection_escalated"])
    assert cause in record.cause


def test_a_correction_that_hangs_times_out(runner, reject, tmp_path):
    use(runner, timeout=1)

    record = worked(reject({"says": "Late", "waits_for": str(tmp_path / "go")}, feedback_handler_type=AI))

    (tmp_path / "go").touch()
    assert "timed out" in record.cause


def test_a_pause_with_no_output_needs_a_person(runner, reject):
    record = worked(reject({"says": "x", "then": "pause"}, feedback_handler_type=AI))

    assert (record.status, record.needs_human_review, record.corrected_output) == ("correcting", True, None)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"runner_type": ""}, "nowhere to run"),
        ({"graph": "unlisted"}, "KEBIVO_GRAPHS"),
        ({"runner_type": "langgraph", "assistant": "a", "url": f"http://127.0.0.1:{free_port()}"}, "Could not connect"),
    ],
    ids=range(3),
)
def test_with_no_working_runner_it_is_escalated(local, reject, fields, cause):
    use(local, **fields)

    assert cause in worked(reject(feedback_handler_type=AI)).cause


@pytest.mark.parametrize("dies_after", range(1, 7))
def test_a_worker_that_dies_after_any_call_leaves_one_run(local, reject, graph_server, monkeypatch, dies_after):
    use(local, runner_type="langgraph", url=graph_server, assistant="scripted")
    record, real, calls = reject({"says": "Better"}, feedback_handler_type=AI), server.send_request, []

    def dying(*args, **kwargs):
        calls.append(real(*args, **kwargs))
        if len(calls) == dies_after:
            raise OperationalError("killed")
        return calls[-1]

    monkeypatch.setattr(server, "send_request", dying)
    worked(record)
    Lease.objects.all().delete()

    assert worked(record).status == "resolved"
    assert len(requests.get(f"{graph_server}/threads/{record.correction_run.thread_id}/runs").json()) == 1
    assert notices() == ["correction_ready"]


@pytest.mark.parametrize(("graph", "status"), [("scripted_with_memory", "resolved"), ("scripted", "escalated")])
def test_a_local_graph_is_never_run_twice(local, reject, monkeypatch, graph, status):
    use(local, graph=graph)
    record = reject({"says": "Better"}, feedback_handler_type=AI)
    with monkeypatch.context() as dying:
        dying.setattr(corrections, "finish_correction", lambda run, ending: 1 / 0)
        worked(record)
    Lease.objects.all().delete()

    assert worked(record).status == status


def test_a_person_rejects_corrections_until_the_chain_stops(local, reject, signed_in, owner):
    record, client = (
        reject({"says": "Your refund is {rejection_reason}"}, feedback_handler_type=AI_WITH_REVIEW),
        signed_in(owner),
    )

    for reason in ("likely.", "possible.", "open."):
        page = client.get(console_path(record := worked(record))).text
        assert client.post(console_path(record), {"do": "accept", "version": record.version - 1}).status_code == 409
        client.post(console_path(record), {"do": "reject", "note": reason, "version": record.version})
        record = Rejection.objects.latest("id")

    assert "<ins>possible.</ins>" in page
    assert [each.status for each in Rejection.objects.order_by("id")] == ["dismissed"] * 3 + ["escalated"]
    assert (record.rejected_output, record.cause) == (
        {"text": 'Your refund is Never say "guaranteed".\n\nlikely.\n\npossible.'},
        "It has had 3 corrections, which is the limit.",
    )


def test_an_unchecked_correction_says_so_and_keeps_its_proposal(local, reject, signed_in, owner):
    record = worked(reject({"says": "Better"}, feedback_handler_type=AI))

    assert "no output check covers it" in signed_in(owner).get(console_path(record)).text
    assert Rejection.objects.proposals().get() == record


def test_publishing_accepts_no_correction_and_strands_none(local, reject):
    record = worked(reject({"says": "Better"}, feedback_handler_type=AI_WITH_REVIEW))

    publish_proposal(prove_proposal(record), by="a test")
    assert (record.status, record.needs_person, notices()) == ("resolved", True, ["correction_review"])

    review(record, "resolved", by="a test")
    assert notices() == ["correction_review", "correction_ready"]
