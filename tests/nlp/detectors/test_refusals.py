import pytest

from kebivo.nlp.detectors.refusals import is_refusal
from tests.support.cases import cases


@pytest.mark.parametrize("case", cases("refusals"), ids=lambda case: case["id"])
def test_labelled_refusals(case):
    assert is_refusal(case["text"], case["question"]) == case["refused"]
