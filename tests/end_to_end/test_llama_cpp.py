"""The judge's protocol against a real server. Its model is too small to judge, so no test asks what it says."""

from typing import Literal

import pytest
import requests
from pydantic import BaseModel

from audit.checks.answers.prompt import Mistakes
from kebivo.core.llm.dialects import Dialect
from kebivo.core.llm.exchange import exchange
from kebivo.core.llm.prompts import REPLY_TOKENS, fits, messages_for
from kebivo.core.llm.verdicts import Request, open_judge
from kebivo.core.models import JudgeDay
from knowledge.conflicts.prompt import Reply
from tests.support.llama import API_KEY, MODEL, fetch_model, find_llama_server, llama_server, write_gguf


class Animal(BaseModel):
    kind: Literal["cat", "dog"]
    is_asleep: bool | None


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    if not find_llama_server():
        pytest.skip("llama.cpp's llama-server isn't on PATH; install it or set KEBIVO_TEST_LLAMA_SERVER.")
    try:
        files = fetch_model()
    except OSError as error:
        pytest.skip(f"The model {MODEL} could not be fetched: {error}")
    model = write_gguf(files, tmp_path_factory.mktemp("llama") / "model.gguf")
    with llama_server(model, context=1_024) as url:
        yield url
    model.unlink()


@pytest.fixture(autouse=True)
def judged_by_llama(address, db, settings, loopback_allowed):
    settings.LLM_URL, settings.LLM_MODEL, settings.LLM_API_KEY = f"{address}/v1", "small", API_KEY
    settings.LLM_USES, settings.LLM_TIMEOUT = "all", 200


def about(text, schema=Animal):
    return Request("Which animal is it?", {"text": text}, schema)


def ask(*texts):
    return open_judge(use="all", is_dry=False).ask(map(about, texts))


def counted_by_the_server(address, request):
    def post(path, **body):
        return requests.post(address + path, json=body, headers={"Authorization": f"Bearer {API_KEY}"}).json()

    prompt = post("/apply-template", messages=messages_for(request))["prompt"]
    return len(post("/tokenize", content=prompt)["tokens"])


def test_the_schema_is_obeyed_and_the_servers_count_is_paid_once(address):
    text = "The cat sleeps on the mat."

    [verdict] = ask(text)

    spent = JudgeDay.objects.get().tokens
    assert isinstance(verdict.answer, Animal)
    assert 5 < spent - counted_by_the_server(address, about(text)) < 100
    assert (ask(text), JudgeDay.objects.get().tokens) == ([verdict], spent)


def test_a_prompt_beyond_its_context_fails_alone():
    long, short = ask("The dog barks. " * 400, "The dog barks.")

    assert (long.status, short.status) == ("failed", "answered")
    assert "context" in long.cause


def test_a_wrong_key_stops_the_run(settings):
    settings.LLM_API_KEY = "another"

    first, second = ask("A cat.", "A dog.")

    assert (first.status, second.status) == ("failed", "waiting")
    assert "401" in first.cause


def test_it_takes_the_audits_schemas_and_a_cut_reply_is_a_failure():
    for schema in (Mistakes, Reply):
        outcome = exchange(messages_for(about("A cat.", schema)), schema, Dialect(reply_tokens=3))

        assert (outcome.answer, outcome.cause) == (None, "The judge's reply was cut short.")


TEXTS = {
    "prose": "Ask your team lead before you book, and keep each receipt until the claim has been paid.\n\n",
    "table": "| Grade 7 | 25 days | $1,480 | 3 | 2026-03-14 |\n",
    "numbers": "4 8 15 16 23 42 ",
    "list": "desk\r\nlamp\r\nchair\r\n",
    "links": "- See [the rules](../travel/per-diem.md#rates) or <https://example.com/help?page=2>.\n",
}


@pytest.mark.parametrize("kind", TEXTS)
def test_the_longest_prompt_and_its_reply_fit_in_4096_tokens(address, kind):
    text = (TEXTS[kind] * 1_000)[:15_000]
    while not fits(about(text)):
        text = text[:-100]

    assert 2_000 < counted_by_the_server(address, about(text)) <= 4_096 - REPLY_TOKENS
