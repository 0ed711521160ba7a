"""When a failed delivery is tried again."""

from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

WAITS = [timedelta(seconds=seconds) for seconds in (5, 300, 1800, 7200, 18_000, 36_000, 36_000)]
JITTER = 0.1
LONGEST_ASKED_WAIT = timedelta(days=1)


def next_try(tries: int, *, now: datetime, retry_after: str, chance: float) -> datetime | None:
    """None once the tries are used up. `chance` is a random number from 0 to 1."""
    if tries > len(WAITS):
        return None
    usual = WAITS[tries - 1] * (1 + JITTER * (2 * chance - 1))
    return now + max(usual, min(_asked_wait(retry_after.strip(), now), LONGEST_ASKED_WAIT))


def end_of_pause(*, now: datetime, retry_after: str) -> datetime:
    """For a destination that asked for fewer requests."""
    asked = _asked_wait(retry_after.strip(), now) or WAITS[0]
    return now + min(asked, LONGEST_ASKED_WAIT)


def _asked_wait(header: str, now: datetime) -> timedelta:
    if header.isascii() and header.isdigit():
        return timedelta(seconds=int(header[:9]))
    try:
        moment = parsedate_to_datetime(header)
        return moment.replace(tzinfo=moment.tzinfo or UTC) - now
    except (ValueError, OverflowError):
        return timedelta(0)
