from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from hypothesis import given, settings
from hypothesis import strategies as st

from kebivo.lib.daily import DAY, Daily

# Each zone with a day on which its clocks change: at midnight, over it, by half an hour, by two, or by a whole day.
CHANGES = [
    ("UTC", date(2026, 1, 1)),
    ("Europe/London", date(2026, 3, 29)),
    ("Europe/London", date(2026, 10, 25)),
    ("America/Nuuk", date(2026, 3, 28)),
    ("America/Nuuk", date(2026, 10, 24)),
    ("America/Havana", date(2026, 11, 1)),
    ("America/Santiago", date(2026, 9, 6)),
    ("America/St_Johns", date(2010, 11, 7)),
    ("Australia/Lord_Howe", date(2026, 4, 5)),
    ("Antarctica/Troll", date(2026, 3, 29)),
    ("Pacific/Apia", date(2011, 12, 30)),
]
times = st.builds(time, st.sampled_from([0, 1, 2, 9, 22, 23]), st.sampled_from([0, 15, 30, 59]))
pauses = st.lists(st.integers(1, 40) | st.integers(41, 3000), min_size=5, max_size=60)


@settings(max_examples=300)
@given(st.sampled_from(CHANGES), times, st.integers(0, 3000), pauses, st.sets(st.integers(0, 60), max_size=2))
def test_a_look_finds_work_exactly_when_a_set_time_has_passed_since_the_last(change, at, lead, pauses, wrong_looks):
    daily = Daily(at, ZoneInfo(change[0]))
    now = datetime.combine(change[1], time(), UTC) - timedelta(minutes=lead)
    moments = [datetime.combine(change[1] + n * DAY, at, daily.zone).timestamp() for n in range(-5, 130)]
    done = daily.latest_day(now)

    for look, minutes in enumerate(pauses):
        before, now = now, now + timedelta(minutes=minutes)
        if look in wrong_looks:
            ahead = daily.due_day(done=done, now=now + 365 * DAY)
            assert not daily.is_credible(ahead, now)
            assert daily.due_day(done=ahead, now=now) == daily.due_day(done=None, now=now)
        day = daily.due_day(done=done, now=now)

        assert (day is not None) == any(before.timestamp() < moment <= now.timestamp() for moment in moments)
        done = day or done
