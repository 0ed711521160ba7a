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


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("3/14/26 9:30", "2026-03-14T09:30:00"),
        ("13.03.26", "2026-03-13T00:00:00"),
        ("14-Mar-26", "2026-03-14T00:00:00"),
        ("14/Mar/26 9:30 AM", "2026-03-14T09:30:00"),
        ("31/12/99", "1999-12-31T00:00:00"),
        ("2026-03-14 09:30:00 EST", "2026-03-14T09:30:00-05:00"),
        ("14 Jul 2026 9:30 pm CEST", "2026-07-14T21:30:00+02:00"),
        ("2026-01-29 @ 05:33:50", "2026-01-29T05:33:50"),
        ("2025-01-21 Tue", "2025-01-21T00:00:00"),
        ("2025-01-21 Tue 09:30", "2025-01-21T09:30:00"),
    ],
)
def test_spreadsheets_and_helpdesks_spellings(text, moment):
    assert parse_moment(text).isoformat() == moment


@pytest.mark.parametrize("text", ["3/4/26", "25-03-26", "2026-03-14 09:30 IST"])
def test_a_short_year_or_a_zones_name_with_two_readings_is_refused(text):
    with pytest.raises(NotADate):
        parse_moment(text)
