import re
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.utils import timezone

from feedback.evals import checks, proposals
from feedback.evals.drafts import draft_eval
from feedback.evals.proposals import detect_pending, undetected
from feedback.reviews.models import Eval, PipelineRun, Rejection
from feedback.reviews.runs import record_run
from kebivo.core.items.working import hand_over
from kebivo.core.links import console_path
from kebivo.core.llm.judge import CannotJudge

FORM = {"name": "no-refunds", "eval_type": "not_contains", "what": "refund", "field": "text"}


def page_of(record):
    return f"/admin/feedback/proposal/{record.pk}/change/"


def later(monkeypatch, **time):
    then = timezone.now() + timedelta(**time)
    monkeypatch.setattr(timezone, "now", lambda: then)


@pytest.mark.parametrize(
    ("reason", "accepted", "eval_type"),
    [
        ('Never promise a "full refund"', [], "llm_judge"),
        ("You must not say “full refund”.", [], "llm_judge"),
        ('"Full refund" should not be implied', [], "llm_judge"),
        ('It reads like a "full refund"', [], "llm_judge"),
        ('It doesn\'t mention the "return form".', [], "contains"),
        ('Never promise money. Say "we will look at it" instead of guessing.', [], "contains"),
        ('It must say "five days"', ["Within five days."], "contains"),
        ('It must say "five days"', ["Within five days.", "Thanks."], "llm_judge"),
        ('Too much about "money"', ["Your money is safe."], "llm_judge"),
        ('Too much about "money"', ["You get all your money back."], "not_contains"),
    ],
)
def test_a_draft_never_demands_the_mistake_or_fails_accepted_outputs(reason, accepted, eval_type):
    output, accepted = {"text": "You get all your money back."}, [{"text": text} for text in accepted]

    assert draft_eval(reason, output, node_id="draft", accepted=accepted)["eval_type"] == eval_type


def test_an_eval_that_fails_good_outputs_is_published_only_after_a_warning(reject, pipeline, signed_in, owner):
    record_run(pipeline, input={}, output={"text": "No refund."})
    page, client = page_of(reject()), signed_in(owner)
    assert "Publishing also marks the rejection as resolved" in client.get(page).text

    warned = client.post(page, {**FORM, "do": "publish", "warned_of": ""}).text

    assert "fails 1 of 1 recent outputs that nobody rejected" in warned
    assert not Eval.objects.exists()
    again = {**FORM, "do": "publish", "warned_of": re.search(r'name="warned_of" value="(\w+)"', warned)[1]}
    assert "The check is live" in client.post(page, again, follow=True).text
    assert client.post(page, again, follow=True).status_code == 200
    assert Eval.objects.count() == 1


@pytest.mark.parametrize("url", ["", "http://127.0.0.1:1/v1"])
def test_with_no_judge_a_phrase_is_asked_for_in_place_of_a_rubric(reject, signed_in, owner, settings, url):
    record = reject(rejection_reason="Too cold.")
    settings.LLM_URL, settings.LLM_MODEL = url, "any"

    page = signed_in(owner).get(page_of(record)).text

    assert ("no judge is set up" in page) is (not url)
    assert re.search(r'<option value="(\w+)" selected', page)[1] == ("llm_judge" if url else "not_contains")
    assert ("The output does not have this fault" in page) is bool(url)


def test_the_api_warns_of_an_eval_that_fails_good_outputs(reject, pipeline, api):
    record_run(pipeline, input={}, output={"text": "No refund."})
    path = f"/api/v1/feedback/proposals/{reject().pk}/publish"

    reply = api().post(path, {"config": {"value": "refund"}}, "application/json")

    assert "fails 1 of 1" in reply.json()["warning"]


def test_a_team_that_is_handed_a_rejection_gets_nothing_else_of_the_pipeline(
    reject, pipeline, signed_in, owner, outsider, it
):
    record_run(pipeline, input={}, output={"text": "A secret refund."})
    hand_over(record := reject(), it, by=owner)
    client = signed_in(outsider)

    pages = [client.post(page_of(record), {**FORM, "do": button}, follow=True).text for button in ("try", "publish")]

    assert not any("A secret" in page for page in pages)
    assert "own team can add a check" in pages[0]
    assert not Eval.objects.exists()
    assert signed_in(owner).get(page_of(record)).status_code == 404


def test_a_proposal_can_be_declined_and_brought_back(reject, signed_in, owner):
    record, client = reject(), signed_in(owner)

    client.post(page_of(record), {"do": "decline"})

    assert (Rejection.objects.proposals().count(), Rejection.objects.get().status) == (0, "pending")
    assert "Suggest a check again" in client.get(console_path(record)).text
    client.post(console_path(record), {"do": "propose"})
    assert Rejection.objects.proposals().get() == record


@pytest.mark.parametrize("change", ["delete", "switch off", "reword"])
def test_an_eval_that_has_gone_or_changed_catches_nothing(reject, pipeline, signed_in, owner, change):
    check = pipeline.evals.create(name="sure", eval_type="not_contains", config={"value": "guaranteed"})
    record, client = reject(), signed_in(owner)
    assert "Catches it" in client.get(console_path(record)).text

    if change == "delete":
        Eval.objects.all().delete()
    else:
        check.is_active = change != "switch off"
        check.config = {"value": "certain"} if change == "reword" else check.config
        check.save()

    assert "Catches it" not in client.get(console_path(record)).text
    detect_pending()
    assert Rejection.objects.proposals().get() == record


def test_a_judge_that_was_down_is_asked_again(reject, pipeline, monkeypatch):
    def down(rubric, text):
        raise CannotJudge("It is down.")

    pipeline.evals.create(name="kind", eval_type="llm_judge", config={"rubric": "It is kind."})
    monkeypatch.setattr(checks, "judge", down)
    record = reject()
    assert (record.eval_gap, undetected().exists()) == (None, False)

    monkeypatch.setattr(checks, "judge", lambda rubric, text: (True, ""))
    later(monkeypatch, minutes=2)
    detect_pending()

    assert Rejection.objects.proposals().get() == record


def test_a_rejection_whose_detection_raises_blocks_no_other(reject, monkeypatch):
    def draft_or_raise(reason, *args, **kwargs):
        if reason == "Broken":
            raise ValueError(reason)
        return draft_eval(reason, *args, **kwargs)

    with monkeypatch.context() as faulty:
        faulty.setattr(proposals, "draft_eval", draft_or_raise)
        broken, sound = reject(rejection_reason="Broken"), reject()

    assert (broken.eval_gap, sound.eval_gap) == (None, True)
    later(monkeypatch, minutes=2)
    detect_pending()
    assert Rejection.objects.proposals().count() == 2


@pytest.mark.parametrize(
    ("option", "key"), [("--user-reference", "user_reference"), ("--conversation", "conversation_id")]
)
def test_erasure_finds_an_id_that_was_stored_as_a_number(pipeline, option, key):
    for value in (777, "777", 7770, "0777"):
        record_run(pipeline, input={"kept": value}, metadata={key: value})

    call_command("erase", option, "777")

    assert [run.input for run in PipelineRun.objects.order_by("pk")] == [{}, {}, {"kept": 7770}, {"kept": "0777"}]
