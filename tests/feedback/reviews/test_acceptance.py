"""Every way of accepting a correction, and of taking that back."""

import pytest
from django.db import connection

from feedback.evals import checks
from feedback.evals.proposals import detect_pending
from feedback.reviews.admin import charts
from feedback.reviews.comparing import repeats
from feedback.reviews.corrections import finish_correction
from feedback.reviews.models import Pipeline, Rejection
from feedback.reviews.rejections import accept_correction, record_rejection, reject_correction, review, set_status
from feedback.reviews.runners import server
from feedback.reviews.runners.base import ending_with
from feedback.reviews.transitions import AI, AI_WITH_REVIEW
from kebivo.core.items.undo import undo
from kebivo.core.items.working import hand_over
from kebivo.core.links import console_path
from kebivo.core.llm.judge import CannotJudge
from kebivo.core.models import Delivery, Undo
from kebivo.core.notifications.sending import try_delivery
from kebivo.lib.errors import Conflict
from tests.support.reviews import REJECTED, worked


def ended(record, text="It is free."):
    record.refresh_from_db()
    finish_correction(record.correction_run, ending_with({"text": text}, is_paused=True))
    return Rejection.objects.get(pk=record.pk)


def told(record):
    return Rejection.objects.get(pk=record.pk).correction_run.input["_feedback_correction"]["rejection_reason"]


@pytest.fixture
def waiting(reject):
    return ended(reject(feedback_handler_type=AI_WITH_REVIEW))


@pytest.fixture
def press(signed_in, owner):
    client = signed_in(owner)

    def pressed(record, button, **fields):
        record.refresh_from_db()
        reply = client.post(console_path(record), {"do": button, "version": record.version, **fields}, follow=True)
        record.refresh_from_db()
        return reply

    return pressed


@pytest.fixture
def accept(request, api, press):
    """accept(record) tries one way of accepting, and returns whether it was refused."""

    def accepted(record):
        if request.param == "console":
            return press(record, "accept").status_code == 409
        if request.param == "status":
            reply = api().patch(f"/api/v1/feedback/{record.pk}/status", {"status": "resolved"}, "application/json")
            return reply.status_code == 409
        path, key = f"/api/v1/feedback/inbox/{record.pk}/review", {"Idempotency-Key": "k"}
        return api().post(path, {"action": "mark_reviewed"}, "application/json", headers=key).status_code == 409

    return accepted


every_way = pytest.mark.parametrize("accept", ["console", "status", "review"], indirect=True)


@every_way
def test_a_waiting_correction_must_pass_todays_evals(waiting, pipeline, accept, signed_in, owner):
    new = pipeline.evals.create(name="no-free", eval_type="not_contains", config={"value": "free"})

    assert "fails the check no-free" in signed_in(owner).get(console_path(waiting)).text
    assert accept(waiting)
    with pytest.raises(Conflict, match="no-free"):
        accept_correction(waiting, by="a program")
    new.delete()
    assert not accept(waiting)
    assert Rejection.objects.get().correction_accepted


@every_way
def test_a_judge_is_asked_outside_any_transaction_and_must_answer(
    transactional_db, waiting, pipeline, accept, monkeypatch
):
    in_transaction = []

    def judge(rubric, text):
        in_transaction.append(connection.in_atomic_block)
        if len(in_transaction) == 1:
            raise CannotJudge("It is down.")
        return True, ""

    monkeypatch.setattr(checks, "judge", judge)
    pipeline.evals.create(name="kind", eval_type="llm_judge", config={"rubric": "It is kind."})

    assert [accept(waiting), accept(waiting)] == [True, False]
    assert in_transaction == [False, False]


def test_mark_reviewed_accepts_nothing(waiting, press):
    assert press(waiting, "reviewed").status_code == 422
    assert waiting.needs_human_review


def test_a_correction_that_a_person_starts_gets_their_note_and_waits_for_them(reject, press):
    record = ended(reject(feedback_handler_type=AI), REJECTED["text"])

    press(record, "correct", note="Name the policy.")

    assert told(record) == 'Never say "guaranteed".\n\nName the policy.'
    assert (ended(record).needs_human_review, Rejection.objects.get().correction_accepted) == (True, False)


def test_a_note_reaches_the_first_correction(reject, press):
    press(record := reject(), "correct", note="Name the policy.")

    assert told(record).endswith("Name the policy.")


def test_tries_that_reach_no_server_leave_the_limit_alone(
    transactional_db, reject, web_server, loopback_allowed, monkeypatch
):
    monkeypatch.setattr(server, "TRIES_TO_START", 1)
    Pipeline.objects.update(runner_type="langgraph", assistant="a", url=web_server(lambda request: (503, {})).url)
    record = reject(feedback_handler_type=AI)

    for _ in range(4):
        assert "could not be used" in worked(record).cause
        review(record, "correcting", by="a person")

    assert ended(record).needs_human_review


def test_rejecting_it_too_keeps_the_team_the_reason_the_text_and_the_proposal(waiting, owner, it):
    hand_over(waiting, it, by=owner)

    later = reject_correction(waiting, by="IT", why="Nor is it free.")

    assert not Rejection.objects.visible_to(owner).exists()
    assert (later.team_ids(), told(later)) == ([it.pk], 'Never say "guaranteed".\n\nNor is it free.')
    assert "repeats" in ended(later, REJECTED["text"]).cause
    detect_pending()
    assert set(Rejection.objects.proposals()) == {waiting, later}


def test_a_dismissed_correction_waits_again_when_it_is_reopened(waiting, press):
    press(waiting, "dismiss")

    assert "Accept the correction" in press(waiting, "reopen").text
    press(waiting, "accept")
    assert waiting.correction_accepted


def test_reopening_withdraws_an_accepted_correction_and_its_unsent_notice(waiting, press, pipeline, hr_mail):
    pipeline.to.add(hr_mail)
    for button in ("accept", "reopen", "dismiss"):
        press(waiting, button)

    assert (waiting.status, waiting.correction_accepted) == ("dismissed", False)
    assert try_delivery(Delivery.objects.get(payload__event_type="correction_ready")).is_withdrawn


@pytest.mark.parametrize("has_new_eval", [False, True])
def test_undoing_a_reopening_accepts_only_what_may_still_be_accepted(waiting, press, pipeline, has_new_eval):
    press(waiting, "accept"), press(waiting, "reopen")
    if has_new_eval:
        pipeline.evals.create(name="no-free", eval_type="not_contains", config={"value": "free"})

    undo(Undo.objects.get())

    assert Rejection.objects.get().correction_accepted is not has_new_eval


def test_undo_brings_back_no_correction_that_was_rejected_since(waiting, press):
    press(waiting, "dismiss")
    said = {"gate_id": "legal", "producing_node_id": "draft", "rejection_reason": "No.", "rejected_output": {}}
    record_rejection(waiting.correction_run, by="a tool", **said)

    assert undo(Undo.objects.get())[0] == 0
    set_status(waiting, "pending", by="a tool")
    assert not waiting.needs_human_review


def test_with_no_runner_nobody_is_told_that_a_correction_was_asked_for(reject, press):
    record = reject()
    Pipeline.objects.update(runner_type="")

    page = press(record, "correct").text

    assert "No correction was started. The pipeline has nowhere to run a correction." in page
    assert ("Asked for" in page, "Start a correction" in page, record.status) == (False, False, "pending")


def test_each_text_of_a_pair_stands_under_its_own_label(waiting, signed_in, owner):
    page = signed_in(owner).get(console_path(waiting)).text

    assert page.index(">Rejected</h3>") < page.index("<del>") < page.index(">Corrected</h3>") < page.index("<ins>")


def test_a_pipeline_is_not_renamed_to_a_taken_name(waiting, pipeline, project, signed_in, administrator):
    project.pipelines.create(name="quotes")
    form = {"name": "quotes", "team": pipeline.team_id, "default_feedback_handler": "human", "timeout": 60}

    reply = signed_in(administrator).post(
        console_path(pipeline), {**form, "gates-TOTAL_FORMS": 0, "gates-INITIAL_FORMS": 0}
    )

    assert "another pipeline of this name" in reply.text


@pytest.mark.parametrize(
    ("output", "rejected", "is_repeat"),
    [
        ({"text": "A  b\n", "more": 1}, {"text": "A b"}, True),
        ({"text": "A", "id": 2}, {"text": "A", "id": 1}, True),
        ({"value": [{"action_request": {"args": {"text": "A"}}}]}, {"text": "A"}, True),
        ({"draft": "A", "question": "Approve?"}, {"text": "A"}, True),
        ({"text": "A"}, {"value": [{"action": "send", "args": {"text": "A"}}]}, True),
        ({"text": "A", "amount": 30}, {"text": "A", "amount": 40}, False),
        ({"text": "B", "previous": "A"}, {"text": "A"}, False),
        ({"items": ["a", "b"]}, {"items": ["a"]}, False),
        ({"text": "A"}, {"text": "A", "card": "4111"}, False),
        ({"text": "Acme"}, {"text": "ACME"}, False),
        ({"text": "A"}, {}, False),
    ],
)
def test_what_counts_as_a_repeat(output, rejected, is_repeat):
    assert repeats(output, rejected) is is_repeat


def test_the_chart_says_when_it_leaves_nodes_out(reject, signed_in, owner, monkeypatch):
    monkeypatch.setattr(charts, "SHOWN", 1)
    client = signed_in(owner)

    reject()
    assert "with the most are shown" not in client.get("/admin/progress/").text
    reject(producing_node_id="send")
    assert "Only the 1 with the most are shown" in client.get("/admin/progress/").text
