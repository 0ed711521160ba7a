import pytest

from kebivo.core.agents.asking import ask_agent
from kebivo.core.agents.endpoints import calling
from kebivo.core.agents.endpoints.base import NoAnswer
from kebivo.core.llm.judge import CannotJudge, judge
from kebivo.core.models import Agent

pytestmark = pytest.mark.usefixtures("loopback_allowed")
KEY = "sk-0123456789"
LIMITED = {"error": {"message": "Rate limit reached.", "code": "rate_limit_exceeded"}}


def completion(text):
    return 200, {"choices": [{"message": {"content": text}}]}


def ask(server, kind="openai", **fields):
    return ask_agent(
        Agent(name="a", endpoint_type=kind, url=server.url, model="m", api_key=KEY, **fields), "Q", timeout=60
    )


@pytest.fixture
def answering(web_server):
    """A server that gives these replies in turn, and then the last one again."""

    def start(*replies):
        server = web_server(lambda request: replies[min(len(server.requests), len(replies)) - 1])
        return server

    return start


@pytest.fixture
def pauses(monkeypatch):
    waited = []
    monkeypatch.setattr(calling.time, "sleep", waited.append)
    return waited


@pytest.mark.parametrize(
    ("body", "kind", "cause"),
    [
        (b"<!DOCTYPE html><title>Back soon</title>", "text/html", "web page"),
        (b"<!-- proxy -->\n<html>Back soon</html>", "text/plain", "web page"),
        (b"<h1>Down for maintenance</h1>", "text/html; charset=utf-8", "web page"),
        (b'data: {"delta": "25"}\n\n', "text/event-stream", "streamed"),
        (b'{"error": "upstream is down"}', "text/plain", "an error"),
    ],
)
def test_a_page_or_an_error_that_comes_with_200_is_no_reply(answering, body, kind, cause):
    with pytest.raises(NoAnswer, match=cause):
        ask(answering((200, body, {"Content-Type": kind})), "http")


def test_plain_words_are_a_reply_even_if_labelled_as_html(answering):
    assert ask(answering((200, "It is £25.".encode(), {"Content-Type": "text/html"})), "http") == "It is £25."


@pytest.mark.parametrize("text", ["<think>Maybe 25?</think>It is 20.", "Maybe 25?\n</think>\n\nIt is 20."])
def test_reasoning_is_not_part_of_the_reply(answering, text):
    assert ask(answering(completion(text))) == "It is 20."


def test_reasoning_that_was_cut_short_is_no_reply(answering):
    with pytest.raises(NoAnswer, match="only the model's reasoning"):
        ask(answering(completion("<think>Maybe 25?")))


def test_a_rate_limit_is_waited_out_by_agents_and_the_judge(answering, pauses, settings):
    assert ask(answering((429, LIMITED, {"Retry-After": "7"}), (429, LIMITED), completion("Hi"))) == "Hi"
    assert pauses == [7, 2]

    settings.LLM_URL, settings.LLM_MODEL = answering((429, LIMITED), completion("PASS. Fine.")).url, "m"
    assert judge("It is polite.", "Hi") == (True, "Fine.")


@pytest.mark.parametrize(
    ("reply", "tries", "cause"),
    [
        ((429, LIMITED), 4, "429. It said: Rate limit reached."),
        ((429, LIMITED, {"Retry-After": "3600"}), 1, "Rate limit reached."),
        ((429, {"error": {"message": "No credit.", "type": "insufficient_quota"}}), 1, "No credit."),
        ((401, {"error": {"message": f"Wrong key: {KEY}"}}), 1, "Wrong key: …"),
        ((400, [{"error": {"message": "No such model."}}]), 1, "No such model."),
        ((200, {"error": {"message": "The provider is down."}}), 1, "The provider is down."),
    ],
)
def test_the_servers_own_cause_is_given(answering, pauses, reply, tries, cause):
    server = answering(reply)

    with pytest.raises(NoAnswer) as error:
        ask(server)

    assert str(error.value).endswith(cause)
    assert len(server.requests) == tries


def test_the_judge_gives_the_servers_cause(answering, settings):
    settings.LLM_URL, settings.LLM_MODEL = answering((404, {"error": "model 'm' not found"})).url, "m"

    with pytest.raises(CannotJudge, match="model 'm' not found"):
        judge("It is polite.", "Hi")


def test_user_is_left_out_for_a_server_that_refuses_it_or_when_told(web_server):
    fault = {"type": "extra_forbidden", "loc": ["body", "user"], "msg": "Extra inputs are not permitted"}
    server = web_server(lambda got: (422, {"message": {"detail": [fault]}}) if "user" in got.json else completion("Hi"))

    assert [ask(server), ask(server, body={"user": None})] == ["Hi", "Hi"]
    assert ["user" in each.json for each in server.requests] == [True, False, False]
    assert all(each.headers["X-Conversation-ID"].startswith("kebivo-test-") for each in server.requests)
