"""Why a gap of the backlog moves or stays. It takes plain values."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple


class Reason(StrEnum):
    NOTE = "note"
    NO_NOTE = "no_note"
    NO_OWNER = "no_owner"
    WORKED_ON = "worked_on"
    BY_RULE = "by_rule"
    NEW_RULE = "new_rule"
    NO_TEXT = "no_text"
    CLOSED = "closed"
    OTHER_TEAM = "other_team"
    OTHER_OWNER = "other_owner"
    TURNED_OFF = "turned_off"
    TEAM_GONE = "team_gone"
    HISTORY = "history"


WORDS = {
    Reason.NOTE: "That team owns the closest note",
    Reason.NO_NOTE: "No note is close",
    Reason.NO_OWNER: "No team owns the closest note",
    Reason.WORKED_ON: "A person has worked on it",
    Reason.BY_RULE: "A rule placed it",
    Reason.NEW_RULE: "A rule matches its tags, and rules come before notes",
    Reason.NO_TEXT: "Its question has been erased",
    Reason.CLOSED: "It has been closed, or merged into another gap",
    Reason.OTHER_TEAM: "It has gone to another team",
    Reason.OTHER_OWNER: "Its note has gone or has another owner, or the fallback team has changed",
    Reason.TURNED_OFF: "The project no longer routes by note",
    Reason.TEAM_GONE: "The team that had it has been deleted",
    Reason.HISTORY: "It has changed since the move",
}
STAYING_WORDS = WORDS | {Reason.NOTE: "Already with the team that owns the closest note"}


class Standing(NamedTuple):
    """All about a gap that bears on whether it may move."""

    team_ids: frozenset[int]
    is_unfinished: bool = True
    is_worked_on: bool = False
    is_placed_by_rule: bool = False
    matches_a_rule: bool = False
    has_text: bool = True

    @property
    def hold(self) -> Reason | None:
        """Why it must stay, whichever note is closest."""
        if not self.is_unfinished:
            return Reason.CLOSED
        if self.is_worked_on:
            return Reason.WORKED_ON
        if self.is_placed_by_rule:
            return Reason.BY_RULE
        if self.matches_a_rule:
            return Reason.NEW_RULE
        return None if self.has_text else Reason.NO_TEXT


def target_of(note_path: str, owner_id: int | None, fallback_id: int | None) -> tuple[int | None, Reason]:
    """The team that a new gap with this closest note would go to."""
    if owner_id is not None:
        return owner_id, Reason.NOTE
    return fallback_id, Reason.NO_OWNER if note_path else Reason.NO_NOTE


def teams_as_text(team_ids: Iterable[int]) -> str:
    return ",".join(map(str, sorted(team_ids)))


def teams_in(text: str) -> frozenset[int]:
    return frozenset(int(each) for each in text.split(",") if each)
