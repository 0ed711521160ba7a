from datetime import date

from hypothesis import given
from hypothesis import strategies as st

from audit.checks.drift.periods import find_periods
from kebivo.nlp.detectors.personal_data import masked
from kebivo.nlp.detectors.reply import RULES, Reply
from tests.support.audits import NOW

PIECES = [*"0123456789 ,.$%-/:@`[]()\n+İ²٣", "k", " May", "revenue ", "a.md", "source: ", "I'm ", "gpt", "days", "GB12"]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_any_reply_can_be_judged_and_masked(text):
    spans = [span for find in RULES.values() for span in find(Reply(text, asked=text[::-1]))]

    assert all(0 <= span.start < span.end <= len(text) for span in spans)
    assert len(masked(text)) == len(text)
    assert all(period.first <= date(2200, 1, 1) for _, _, period in find_periods(text.lower(), NOW.date()))
