import uuid
from datetime import UTC, datetime
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from feedback.reviews import transitions
from feedback.reviews.models import Pipeline, Rejection
from feedback.reviews.rejections import set_status
from kebivo.core.models import Delivery
from kebivo.lib.errors import Conflict
from tests.support.reviews import REJECTED
from tests.support.threads import at_once

SAID = {"gate_id": "legal", "producing_node_id": "draft", "rejection_reason": "No."}
HUMAN, AI, BOTH = transitions.HUMAN, transitions.AI, transitions.AI_WITH_REVIEW


def send(client, path, body=None, method="post", **headers):
    return getattr(client, method)(f"/api/v1/{path}", body or {}, "application/json", headers=headers)


@pytest.mark.parametrize(
    ("requested", "gates", "default", "handler", "target"),
    [
        (None, "", HUMAN, HUMAN, "draft"),
        (None, "", AI, AI, None),
        (None, BOTH, AI, BOTH, None),
        (None, HUMAN, AI, HUMAN, None),
        (HUMAN, AI, AI, HUMAN, None),
    ],
)
def test_who_handles_a_rejection(api, pipeline, hr_mail, requested, gates, default, handler, target):
    Pipeline.objects.update(default_feedback_handler=default)
    pipeline.gates.create(gate_id="legal", feedback_handler=gates, reject_target="draft")
    pipeline.to.add(hr_mail)
    client = api("runs:write")
    run = send(client, "runs", {"pipeline": "refund-reply", "input": {"a": 1}, "output": REJECTED}).json()

    reply = send(client, f"runs/{run['id']}/feedback", {**SAID, "feedback_handler_type": requested})

    record = reply.json()
    assert (reply.status_code, record["feedback_handler_type"], record["reject_target"]) == (201, handler, target)
    assert (record["feedback_status"], record["rejected_output"]) == (
        "pending" if handler == HUMAN else "correcting",
        REJECTED,
    )
    assert Delivery.objects.count() == (handler == HUMAN)
    if handler != HUMAN:
        correction = client.get(f"/api/v1/runs/{record['correction_run_id']}").json()
        assert (correction["parent_run_id"], correction["input"]["a"]) == (run["id"], 1)


def test_creating_routes_can_be_repeated(api, pipeline):
    client, run = api(), {"pipeline": str(pipeline.pk), "input": {}, "id": str(uuid.uuid4())}

    assert [send(client, "runs", body).status_code for body in (run, run, {**run, "input": {"a": 1}})] == [
        201,
        201,
        409,
    ]
    assert send(client, f"runs/{run['id']}/feedback", SAID).status_code == 422
    first, again = (
        send(client, f"runs/{run['id']}/feedback", {**SAID, "rejected_output": {}}, **{"Idempotency-Key": "k"})
        for _ in "12"
    )
    assert first.json() == again.json()
    assert Rejection.objects.count() == 1


def test_another_projects_token_sees_nothing(api, reject, other_project, pipeline):
    record, client = reject(), api(project=other_project)
    writes = {
        "runs": {"pipeline": str(pipeline.pk), "input": {}},
        f"runs/{record.run.run_id}/feedback": SAID,
        f"feedback/{record.pk}/detect-gap": {},
        f"feedback/inbox/{record.pk}/review": {"action": "dismiss"},
        f"feedback/proposals/{record.pk}/publish": {},
        f"pipelines/{pipeline.pk}/evaluate": {"output": {}},
    }

    assert {send(client, path, body).status_code for path, body in writes.items()} == {404}
    assert send(client, f"feedback/{record.pk}/status", {"status": "dismissed"}, "patch").status_code == 404
    for path in (f"runs/{record.run.run_id}", f"feedback/{record.pk}", f"feedback/inbox/{record.pk}"):
        assert (client.get(f"/api/v1/{path}").status_code, api().get(f"/api/v1/{path}").status_code) == (404, 200)
    for path in ("feedback", "feedback/inbox", "feedback/proposals"):
        assert (client.get(f"/api/v1/{path}").json()["total"], api().get(f"/api/v1/{path}").json()["total"]) == (0, 1)
        assert api("runs:write").get(f"/api/v1/{path}").status_code == 403


def test_the_inbox_is_filtered_and_paged_in_a_fixed_number_of_queries(api, reject, django_assert_max_num_queries):
    for day in range(1, 9):
        record = reject(rejection_reason=str(day), feedback_handler_type=AI if day % 2 else HUMAN)
        Rejection.objects.filter(pk=record.pk).update(created_at=datetime(2026, 6, day, 12, tzinfo=UTC))
    client = api()

    def reasons(**query):
        return "".join(item["rejection_reason"] for item in client.get("/api/v1/feedback/inbox", query).json()["items"])

    assert reasons(page=2, page_size=3) == "543"
    assert reasons(type=AI, date_from="2026-06-02", date_to="2026-06-05") == "53"
    assert reasons(status="pending", date_to="2026-06-04T11:00:00Z") == "2"
    with django_assert_max_num_queries(5):
        assert reasons() == "87654321"


@given(statuses=st.lists(st.sampled_from(list(transitions.MOVES)), max_size=8), handler=st.sampled_from([HUMAN, AI]))
def test_no_run_of_moves_leaves_a_record_stuck(reject, statuses, handler):
    record = reject(feedback_handler_type=handler)
    for status in statuses:
        before, lines = record.status, record.history.count()
        is_allowed = status in transitions.MOVES[before]
        try:
            set_status(record, status, by="a test")
        except Conflict:
            assert not is_allowed
        else:
            assert is_allowed or status == before
        assert (record.history.count() > lines) == is_allowed
        assert record.status != "routing"
        assert record.corrections.filter(status="pending").count() == (record.status == "correcting")
        assert record.corrections.count() <= transitions.LONGEST_CHAIN


@pytest.mark.parametrize(
    "actions", [("mark_reviewed", "dismiss"), ("dismiss", "dismiss"), ("create_correction_run",) * 2]
)
def test_two_reviewers_at_once_get_one_change_and_one_409(api, reject, transactional_db, actions):
    record = reject()
    path = f"feedback/inbox/{record.pk}/review"
    calls = [partial(send, api(), path, {"action": action}) for action in actions]

    assert sorted(reply.status_code for reply in at_once(*calls)) == [200, 409]
    assert record.history.count() == 2
