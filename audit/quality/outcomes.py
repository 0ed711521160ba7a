"""What became of a question, from all that is known of it. No Django."""

from datetime import UTC, date, datetime
from enum import StrEnum

from kebivo.lib.dates import monday_of

ANSWERED, MISSED, DISPUTED, WRONG = OUTCOMES = ("answered", "missed", "disputed", "wrong")


class Ending(StrEnum):
    """What the conversation's own turns say."""

    REPLIED = "replied"
    MISSED = "missed"
    DISPUTED = "disputed"
    REPORTED = "reported"
    """The agent called Kebivo's tool for a gap, and its reply doesn't show it."""


def outcome_of(ending: str, *, is_rated_down: bool, is_reported: bool, is_wrong: bool) -> str:
    """A reply that admits a miss is missed, whatever the user made of it. An agent also reports what was disputed."""
    if is_wrong:
        return WRONG
    if ending == Ending.MISSED:
        return MISSED
    if ending == Ending.DISPUTED or is_rated_down:
        return DISPUTED
    if ending == Ending.REPORTED or is_reported:
        return MISSED
    return ANSWERED


def week_of(moment: datetime) -> date:
    """Its Monday, in UTC, as for the weekly digest."""
    return monday_of(moment.astimezone(UTC).date())
