import pytest

from feedback.evals.checks import check_config, run_check
from feedback.evals.drafts import draft_eval
from feedback.evals.proposals import detect_pending
from feedback.reviews.models import Eval, Rejection
from feedback.reviews.runs import record_run
from kebivo.lib.errors import Refusal
from tests.support.reviews import REJECTED

OUTPUT = {"reply": {"text": 'Say "hi"\nunder Policy R-2. ' + "a" * 50 + "!"}, "amounts": [5]}


@pytest.mark.parametrize(
    ("eval_type", "config", "passed"),
    [
        ("contains", {"value": 'say "HI" under'}, True),
        ("contains", {"value": "5", "field": "reply.text"}, False),
        ("contains", {"value": "x", "field": "absent"}, False),
        ("not_contains", {"value": "amounts"}, True),
        ("regex", {"pattern": r"policy [a-z]-\d", "flags": "i", "field": "reply.text"}, True),
        ("regex", {"pattern": "(a+)+$", "field": "reply.text"}, False),
        ("not_regex", {"pattern": "^5$", "field": "amounts.0"}, False),
        ("json_schema", {"schema": {"required": ["amounts"]}}, True),
        ("json_schema", {"schema": {"properties": {"text": {"pattern": "(a+)+$"}}}, "field": "reply"}, False),
        ("json_schema", {"schema": {"$ref": "#/nowhere"}}, None),
        ("rule", {"rule": "personal_data"}, True),
        ("llm_judge", {"rubric": "It is kind."}, None),
    ],
)
def test_each_type_of_eval(eval_type, config, passed):
    assert run_check(eval_type, config, OUTPUT)[0] is passed


@pytest.mark.parametrize(
    ("eval_type", "config", "cause"),
    [
        ("contains", {"valeu": "x"}, "Did you mean 'value'"),
        ("regex", {"pattern": "("}, "not valid"),
        ("json_schema", {"schema": {"type": 5}}, "not valid"),
        ("json_schema", {"schema": {"$ref": "https://example.com/s.json"}}, "nothing is fetched"),
        ("rule", {"rule": "tone"}, "server_path"),
    ],
)
def test_a_bad_config_names_its_cause(eval_type, config, cause):
    with pytest.raises(Refusal, match=cause):
        check_config(eval_type, config)


@pytest.mark.parametrize(
    ("reason", "text", "eval_type", "config"),
    [
        ("Don't say “guaranteed”, it's wrong", "Guaranteed!", "not_contains", {"value": "guaranteed", "field": "text"}),
        ("It must say 'five days'.", "Soon.", "contains", {"value": "five days"}),
        ("A leak", "Ask ines.duarte@example.com", "rule", {"rule": "personal_data"}),
        ("Incomplete", "It costs $5.", "json_schema", {"schema": {"type": "object", "required": ["subject"]}}),
    ],
)
def test_a_draft_comes_from_the_reason_and_the_output(reason, text, eval_type, config):
    accepted = [{"text": "It takes five days.", "subject": "Re"}]

    draft = draft_eval(reason, {"text": text}, node_id="draft", accepted=accepted)

    assert (draft["eval_type"], draft["config"]) == (eval_type, config)


def test_a_gap_is_known_only_when_every_eval_ran(reject, pipeline):
    pipeline.evals.create(name="other node", eval_type="contains", config={"value": "x"}, node_id="send")
    assert reject(rejection_reason="Too cold.").draft["eval_type"] == "llm_judge"
    pipeline.evals.create(name="judge", eval_type="llm_judge", config={"rubric": "It is kind."})
    assert reject().eval_gap is None
    pipeline.evals.create(name="catches", eval_type="contains", config={"value": "x"})
    assert reject().eval_gap is False


def test_publishing_proves_the_eval_and_makes_it_live(api, reject):
    record, twin, client = reject(), reject(), api()

    def post(path, body, **headers):
        return client.post(f"/api/v1/{path}", body, "application/json", headers=headers)

    def publish(record, headers=None, **body):
        return post(f"feedback/proposals/{record.pk}/publish", body, **headers or {})

    assert post("pipelines/refund-reply/evaluate", {"output": REJECTED}).json() == {"passed": True, "results": []}
    useless = [
        {"config": {"value": "other"}},
        {"node_id": "send"},
        {"eval_type": "llm_judge", "config": {"rubric": "Kind."}},
    ]
    assert [publish(record, **body).status_code for body in useless] == [422] * 3

    first, again = (publish(record, {"Idempotency-Key": "k"}) for _ in "12")

    assert (first.status_code, first.json()["feedback_status"], again.json()) == (201, "resolved", first.json())
    assert post("pipelines/refund-reply/evaluate", {"output": REJECTED}).json()["passed"] is False
    assert (publish(record).status_code, publish(twin).status_code) == (409, 422)
    detect_pending()
    assert not Rejection.objects.proposals().exists()


def test_an_owner_edits_tries_and_publishes_a_draft(signed_in, owner, reject, pipeline):
    for text in ("No refund.", "Thanks."):
        record_run(pipeline, input={}, output={"text": text})
    page, client = f"/admin/feedback/proposal/{reject().pk}/change/", signed_in(owner)
    form = {"name": "no-refunds", "eval_type": "not_regex", "what": "refund", "field": "text"}

    assert "It would fail 0 of 2" in client.get(page).text
    assert "It would fail 1 of 2" in client.post(page, {**form, "do": "try"}).text
    assert "passes the rejected output" in client.post(page, {**form, "what": "xyz", "do": "publish"}).text
    assert "The check is live" in client.post(page, {**form, "do": "publish"}, follow=True).text
    assert Eval.objects.get().config == {"pattern": "refund", "field": "text"}
