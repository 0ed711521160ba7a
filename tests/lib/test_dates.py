from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kebivo.lib.dates import AmbiguousDate, NotADate, parse_moment


@given(
    st.dates(date(1900, 1, 1), date(2200, 1, 1)),
    st.sampled_from(["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d %B %Y", "%B %d, %Y", "%d-%b-%Y", "%a, %d %b %Y"]),
    st.sampled_from(["", " 09:30", " 9:30 PM", " 23:59:59 +0100"]),
)
def test_usual_spellings_give_their_date(day, form, time):
    assert parse_moment(day.strftime(form) + time).date() == day


@pytest.mark.parametrize("text", ["25/03/2026", "03/25/2026", "March 25th, 2026", "2026-3-25", "25th of March 2026"])
def test_a_date_with_one_reading_is_read(text):
    assert parse_moment(text).date() == date(2026, 3, 25)


@pytest.mark.parametrize(
    ("text", "error"),
    [("03/04/2026", AmbiguousDate), ("2026-02-30", NotADate), ("March 2026", NotADate), ("soon", NotADate)],
)
def test_nothing_is_guessed(text, error):
    with pytest.raises(error):
        parse_moment(text)
