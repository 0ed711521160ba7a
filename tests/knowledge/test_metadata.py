from datetime import UTC

import pytest

from knowledge.formats.markdown.note import parse_note
from knowledge.metadata import facts_of


def facts(line):
    return facts_of(parse_note(f"---\n{line}\n---\n"), UTC)


@pytest.mark.parametrize(
    ("period", "days"), [("30", 30), ("every 6 months", 180), ("Every year", 365), ("2 quarters", 182), ("6mo", 180)]
)
def test_a_review_period_as_people_write_it(period, days):
    assert (facts(f"review_every: {period}").review_every, facts(f"review_every: {period}").date_fault) == (days, "")


def test_a_period_that_cannot_be_read_is_a_fault_and_not_ignored():
    assert "`review_every` (now and then) is not a period" in facts("review_every: now and then").date_fault


def test_a_date_with_its_weekday():
    assert facts("updated: 2025-01-21 Tue").updated.isoformat() == "2025-01-21"
