import pytest
from django.utils.html import strip_tags

from tests.support.judges import ask_judge, completion

PAGE = "/admin/judge/"
MARKUP = "<img src=x onerror=alert(1)>"


def words(reply):
    return " ".join(strip_tags(reply.text).split())


def test_only_administrators_see_it(signed_in, administrator, owner, judge_server):
    judge_server(lambda asked: (401, b""))
    ask_judge("x")

    assert signed_in(owner).get(PAGE).status_code == 403
    assert PAGE not in signed_in(owner).get("/admin/").text
    assert "The judge had a problem" in signed_in(administrator).get("/admin/").text


@pytest.mark.parametrize(
    ("uses", "shown"),
    [
        (None, "Off May be sent Nothing."),
        ("rubrics", "On for tests and output checks only"),
        ("notes", "No conversations."),
        ("all", "On May be sent Conversations, notes"),
    ],
)
def test_it_says_what_may_be_sent(signed_in, administrator, judge_server, uses, shown):
    if uses:
        judge_server(uses=uses)

    assert shown in words(signed_in(administrator).get(PAGE))


def test_it_shows_the_tokens_by_use_and_no_secret(signed_in, administrator, judge_server, settings):
    judge_server(lambda asked: completion('{"quotes": []}', usage=(9_990, 10)))
    ask_judge("a", use="notes")
    ask_judge(*"bc")
    settings.LLM_URL, settings.LLM_API_KEY = "https://me:hunter2@llm.example.com/hunter2?key=hunter2", "hunter2"

    page = signed_in(administrator).get(PAGE)

    assert "30,000 of 2,000,000 tokens" in words(page)
    assert "Replies 20,000 Notes 10,000 3 answered" in words(page)
    assert "scripted at llm.example.com" in page.text
    assert "hunter2" not in page.text


def test_a_problem_is_on_home_and_in_the_metrics_until_the_judge_answers(
    signed_in, administrator, judge_server, settings
):
    settings.METRICS_TOKEN, client = "secret", signed_in(administrator)
    server = judge_server(lambda asked: (404, {"error": f"No model {MARKUP}"}))

    def metrics():
        return client.get("/metrics", headers={"Authorization": "Bearer secret"}).text.splitlines()

    ask_judge(*"ab")
    for page in ("/admin/", PAGE):
        assert "No model &lt;img" in client.get(page).text
    assert {"kebivo_judge_failing 1.0", 'kebivo_judge_requests_today{status="waiting"} 1.0'} <= set(metrics())

    server.script = lambda asked: completion('{"quotes": []}', usage=(90, 10))
    ask_judge(*"ab")
    assert "No model" not in client.get("/admin/").text
    assert "It has answered since." in client.get(PAGE).text
    assert {"kebivo_judge_failing 0.0", 'kebivo_judge_tokens_today{use="conversations"} 200.0'} <= set(metrics())
