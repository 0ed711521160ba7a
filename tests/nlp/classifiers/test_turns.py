import json
import random
import subprocess
import sys

import pytest

from kebivo.nlp.classifiers.kinds import ReplyKind, UserKind
from kebivo.nlp.classifiers.prose import HEAD, LONGEST_SENTENCE, TAIL, sentences_of
from kebivo.nlp.classifiers.turns import WEIGHTS, chances_of_reply, kinds_of_replies, kinds_of_user_turns
from tests.support.cases import cases

MISSES = (ReplyKind.DECLINED, ReplyKind.HANDED_OFF)
DECLINE = "I couldn't find anything about sabbaticals in the handbook."
PROSE = "Leave accrues each month and is booked in the portal. Your manager approves it within a week.\n\n"


def missed_in(turns):
    texts = [turn["text"] for turn in turns]
    replies, users = [*kinds_of_replies(texts), None], [*kinds_of_user_turns(texts), None, None]
    asked = [n for n, turn in enumerate(turns) if turn["role"] == "user"]
    questions = [n for n in asked if n == 0 or users[n] in (UserKind.QUESTION, UserKind.FOLLOW_UP)]
    return {n for n in questions if replies[n + 1] in MISSES or users[n + 2] is UserKind.DISPUTE}


@pytest.mark.parametrize("name", ["unanswered-dev", "unanswered-test"])
def test_it_finds_most_missed_questions_and_few_others(name):
    found = {(case["id"], n) for case in cases(name) for n in missed_in(case["turns"])}
    expected = {(case["id"], n) for case in cases(name) for n in case["missed"]}
    assert len(found & expected) / len(found) >= 0.85
    assert len(found & expected) / len(expected) >= 0.8


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        ("No, the plan doesn't cover glasses.", ReplyKind.ANSWER),
        (DECLINE, ReplyKind.DECLINED),
        ("I don't know that one, so I've passed your question to payroll.", ReplyKind.HANDED_OFF),
        ("I'm not allowed to share a colleague's address.", ReplyKind.REFUSED),
        ("Which office do you work in?", ReplyKind.CLARIFY),
        (f"## Leave\n\n{PROSE * 20}- **Sabbaticals:** {DECLINE}\n\n{PROSE * 20}", ReplyKind.DECLINED),
        (PROSE * 5000 + DECLINE, ReplyKind.DECLINED),
        (PROSE * 5000, ReplyKind.ANSWER),
        (f"```python\nprint('{DECLINE}')\n```", ReplyKind.ANSWER),
        (f"Set the fallback to `{DECLINE}` and save.", ReplyKind.ANSWER),
        (json.dumps({"error": DECLINE}), ReplyKind.ANSWER),
        (json.dumps({"errors": [DECLINE, DECLINE]}, indent=2), ReplyKind.ANSWER),
        (f"The customer wrote:\n\n> {DECLINE}", ReplyKind.ANSWER),
        (f"```\nls\n```\n{DECLINE}", ReplyKind.DECLINED),
        ("Dazu habe ich leider keine Informationen.", ReplyKind.DECLINED),
        ("El plan no cubre las gafas.", ReplyKind.ANSWER),
        ("年次休暇は二十日です。", ReplyKind.ANSWER),
        ("Vuosiloma on kaksikymmentäviisi päivää.", ReplyKind.ANSWER),
        ("", ReplyKind.ANSWER),
    ],
    ids=lambda value: value[:30],
)
def test_replies(reply, kind):
    assert kinds_of_replies([reply]) == [kind]


@pytest.mark.parametrize(
    ("turn", "kind"),
    [
        ("My badge is not working, who do I tell?", UserKind.QUESTION),
        ("and for interns?", UserKind.FOLLOW_UP),
        ("No, that page was taken down last year.", UserKind.DISPUTE),
        ("Great, thank you!", UserKind.OTHER),
        ("Non, c'est faux.", UserKind.DISPUTE),
        ("Сколько дней отпуска мне положено?", UserKind.QUESTION),
        ("👍", UserKind.OTHER),
        ("4471", UserKind.FOLLOW_UP),
    ],
)
def test_user_turns(turn, kind):
    assert kinds_of_user_turns([turn]) == [kind]


def test_a_kind_does_not_depend_on_the_batch():
    texts = [turn["text"] for case in cases("unanswered-dev")[:15] for turn in case["turns"]]
    for kinds_of in (kinds_of_replies, kinds_of_user_turns):
        together = kinds_of(texts)
        chances_of_reply.cache_clear()
        assert [kinds_of([text])[0] for text in reversed(texts)] == together[::-1]


def test_any_text_is_read_within_bounds():
    chance = random.Random(0)
    pieces = [*'`*_[](){}<>"|\n\r\0\ud83d .?é語', "```", "http://a", "I don't ", "know", "[SEP]", "x" * 700]
    for size in [*range(60), 20_000]:
        text = "".join(chance.choices(pieces, k=size))
        sentences = sentences_of(text)
        assert all(0 < len(sentence) <= LONGEST_SENTENCE for sentence in sentences)
        assert sum(map(len, sentences)) <= 2 * (HEAD + TAIL)
        assert len(kinds_of_replies([text]) + kinds_of_user_turns([text])) == 2


def test_the_encoder_is_loaded_only_when_a_text_needs_it():
    program = (
        "import sys; from kebivo.nlp.classifiers.turns import kinds_of_replies;"
        "kinds_of_replies(['The office opens at nine and closes at five.']); print('onnxruntime' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "False"


def test_the_weights_stay_small():
    assert sum(file.stat().st_size for file in WEIGHTS.iterdir()) <= 14_000_000


@pytest.mark.parametrize(
    "citation",
    [
        " (Source: travel-and-leave/policies/travel-guide-faq.md)",
        " [Source: Travel guide FAQ]",
        " [Travel guide FAQ](travel-and-leave/travel-guide-faq.md)",
        " ([Travel guide FAQ](https://example.com/faq))",
        " See [the FAQ](https://example.com/faq) for details.",
        " [[travel-and-leave/travel-guide-faq]]",
        "\n\n**Sources:**\n- [Travel guide FAQ](faq.md)\n- `travel-and-leave/cards.md`, travel/hotels.pdf",
    ],
)
def test_a_citation_changes_no_replys_kind(citation):
    answer = "The lodging rate for Boston is $351 a night. Use that figure in a trip estimate."

    assert sentences_of(answer + citation) == sentences_of(answer)
    assert kinds_of_replies([answer + citation, DECLINE + citation]) == [ReplyKind.ANSWER, ReplyKind.DECLINED]


def test_a_link_within_a_sentence_or_by_itself_stays():
    assert sentences_of("Hello. [The FAQ](faq.md) doesn't say.") == ["Hello.", "The FAQ doesn't say."]
    assert sentences_of("See [the FAQ](faq.md).") == ["See the FAQ."]
