import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kebivo.nlp.qualifiers import ask_different_things

WORDS = ["how", "I", "a", "for", "my", "2", "leave", "sick", ",", ".", "?", "not", "I'm", "last", "é"]
TEXTS = st.lists(st.sampled_from(WORDS)).map(" ".join)


@pytest.mark.parametrize("name", ["qualifier_pairs", "held_out_qualifier_pairs"])
def test_a_qualifier_makes_another_question_and_filler_does_not(name):
    pairs = [json.loads(line) for line in (Path(__file__).parents[1] / f"cases/{name}.jsonl").read_text().splitlines()]

    alike = [pair["same"] for pair in pairs if not ask_different_things(pair["a"], pair["b"])]

    assert alike.count(True) >= 0.8 * len(pairs) / 2
    assert alike.count(False) <= 0.06 * len(pairs) / 2


@pytest.mark.parametrize(
    ("one", "other", "are_different"),
    [
        ("how 2 renew my permit", "How do I renew my permit?", False),
        ("can i bring 2 bags", "can i bring bags", True),
        ("is 2 week notice enough", "is 4 week notice enough", True),
        ("I start on Monday. Where do I park?", "Where do I park?", False),
        ("Where do I park on Sunday?", "Where do I park?", True),
        ("I don't know how to renew my permit", "How do I renew my permit?", False),
        ("I can't renew my permit", "Can I renew my permit?", True),
        ("seat selection", "How can I select a seat?", False),
        ("seat selection", "How can I select a seat for my baby?", True),
        ("printer", "How do I install the printer?", True),
    ],
)
def test_shorthand_stories_and_keywords(one, other, are_different):
    assert ask_different_things(one, other) is are_different


@given(TEXTS, TEXTS)
def test_the_order_makes_no_difference(one, other):
    assert ask_different_things(one, other) == ask_different_things(other, one)
    assert not ask_different_things(one, one)
