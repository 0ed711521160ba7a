import pytest

from knowledge.coverage.wordings import wording_of
from knowledge.search.excerpts import Excerpt

PASSAGES = [Excerpt("pay.md", "Payslips", "", 1, "Download your payslip from Xero, or ask SAP support.", "")]
VOCABULARY = frozenset({"zero", "visa", "pension", "from", "form", "sponsor"})


def read(question):
    return wording_of(question, PASSAGES, VOCABULARY)


@pytest.mark.parametrize(
    ("question", "style"),
    [
        ("Where is my payslip?", "plain"),
        ("Hi!\nWhere is my payslip? Thanks.\n", "plain"),
        ("Is there a form for it, e.g. in Xero?", "plain"),
        ("Do we sponsor visas?", "plain"),
        ("payslip download", "keywords"),
        ("download from xero", "keywords"),
        ("", "keywords"),
        ("My payslip looks odd. Who do I tell?", "chatty"),
        ("so the bank asked me for a payslip and I have no idea at all where I can get one", "chatty"),
        ("Where is my paylsip?", "misspelt"),
        ("Is there a pention?", "misspelt"),
    ],
)
def test_the_style_is_told(question, style):
    assert read(question).style == style


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("Dowload teh paylsip, or ask suppport?", "download the payslip, or ask support?"),
        ("Is there a pention?", "Is there a pention?"),
        ("Is the form in xero or SAPP?", "Is the form in xero or SAPP?"),
    ],
)
def test_only_an_unknown_word_is_respelt_and_only_as_the_passages_have_it(question, text):
    assert read(question).text == text


@pytest.mark.parametrize(
    ("question", "core"),
    [
        ("I am buying a flat. Where is my payslip? The bank wants it.", "Where is my payslip?"),
        ("Where is my payslip? And my contract?", ""),
        ("Where is my payslip?", ""),
    ],
)
def test_the_core_is_the_only_sentence_of_several_that_asks(question, core):
    assert read(question).core == core
