"""Each quick way gives just what the full one does."""

from kebivo.nlp.contradictions import dimensions_in, may_contradict
from kebivo.nlp.contradictions.speakers import is_unsure
from kebivo.nlp.contradictions.yes_or_no import takes_a_stance
from kebivo.nlp.normalisation import normalise_typography
from tests.support.cases import cases

TEXTS = [case["text"] for case in cases("replies") + cases("refusals")] + ["Yes.", "It is there. Yes.", ""]


def test_stopping_at_the_first_claim_misses_none():
    full = [bool(dimensions_in(text)) or takes_a_stance(text) for text in TEXTS]

    assert [may_contradict(text) for text in TEXTS] == full
    assert set(full) == {True, False}


def test_doubt_is_read_alike_in_ascii_and_other_text():
    texts = [text.lower() for text in TEXTS if text.isascii()]
    other = [is_unsure(f"{text}\n€") for text in texts]

    assert [is_unsure(text) for text in texts] == other
    assert set(other) == {True, False}


def test_ascii_is_normalised_like_any_other_text():
    for character in map(chr, range(128)):
        text = f"A{character}b {character}"
        assert f"é{normalise_typography(text)}" == normalise_typography(f"É{text}")
