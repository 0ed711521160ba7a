"""When a note's clock last started: by its own date, by its source's, or when someone found it still correct."""

from datetime import date
from typing import NamedTuple

from kebivo.lib.text import count
from knowledge.formats.markdown.note import ParsedNote
from knowledge.metadata import Facts, is_stale

OWN, CONFIRMED = "front matter", "confirmation"


class Limits(NamedTuple):
    """Days until a note is stale, unless it has a `review_every`."""

    dated: int
    undated: int


class Age(NamedTuple):
    facts: Facts
    day: date
    origin: str
    """OWN, CONFIRMED, or the name of the source's history."""
    limit: int

    def is_stale(self, today: date) -> bool:
        return is_stale(self.facts, today=today, limit=self.limit, since=self.day)

    @property
    def wording(self) -> str:
        due = f"due for review every {count(self.facts.review_every or self.limit, 'day')}"
        if self.origin == OWN:
            return f"Last updated on {self.day}, and {due}."
        if self.origin == CONFIRMED:
            return f"Last marked as still correct on {self.day}, and {due}."
        return f"Last changed on {self.day} according to {self.origin}, and {due}."


def is_undated(note: ParsedNote, facts: Facts) -> bool:
    """Front matter that can't be read may well hold a date."""
    return not (facts.updated or facts.date_fault or note.faults or note.unreadable)


def age_of(
    facts: Facts, limits: Limits, *, changed_on: date | None, history: str, confirmed_on: date | None
) -> Age | None:
    """`changed_on` is the day that the source's `history` gives. None for a note with no date of any kind."""
    day, origin, limit = (facts.updated, OWN, limits.dated) if facts.updated else (changed_on, history, limits.undated)
    if confirmed_on and (day is None or confirmed_on >= day):
        day, origin = confirmed_on, CONFIRMED
    return Age(facts, day, origin, limit) if day else None
