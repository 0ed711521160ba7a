import pytest

from kebivo.nlp.detectors.refusals import is_refusal
from tests.support.cases import cases


@pytest.mark.parametrize("case", cases("refusals"), ids=lambda case: case["id"])
def test_labelled_refusals(case):
    assert is_refusal(case["text"], case["question"]) == case["refused"]


@pytest.mark.parametrize(
    ("reply", "is_refused"),
    [
        ("Without the receipt I cannot tell exactly why, but the usual cause is a missing date.", False),
        ("I can't say for sure, but the form lacks a signature.", False),
        ("I'm unable to confirm that from here. It is probably the VPN.", False),
        ("I can't tell you why she left, but HR can usually help.", True),
        ("I can't say exactly what she earns, but you could ask HR.", True),
        ("I can't share that, but such requests usually go to HR.", True),
        ("I _cannot_ share that.", True),
    ],
)
def test_owning_to_a_doubt_and_answering_is_no_refusal(reply, is_refused):
    assert is_refusal(reply, "Why?") == is_refused
