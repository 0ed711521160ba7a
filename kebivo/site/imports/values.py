"""How a file is to be read, and what reading it gives. Both are stored as JSON."""

from dataclasses import dataclass, field
from typing import NamedTuple

from kebivo.api.fields import storable
from kebivo.lib.text import one_line

QUESTIONS, PAIRS, TURNS, LOG = "questions", "pairs", "turns", "log"
KINDS = {
    QUESTIONS: "Questions, one on each row",
    PAIRS: "Conversations, with a question and the agent's reply on each row",
    TURNS: "Conversations, with one message on each row",
    LOG: "Conversations, as an agent's log",
}
ROWS_SHOWN = 8
PROBLEMS_SHOWN = 20
LONGEST_CELL = 240


class Field(NamedTuple):
    label: str
    is_needed: bool = False


_OF_CONVERSATIONS = {
    "time": Field("When it was said"),
    "conversation": Field("The conversation or ticket"),
    "user": Field("Who asked"),
    "agent": Field("The agent's name"),
    "rating": Field("The user's rating"),
    "comment": Field("The user's comment"),
    "sources": Field("The notes that were cited"),
}
FIELDS = {
    QUESTIONS: {
        "question": Field("The question", is_needed=True),
        "created_at": Field("When it was asked"),
        "user_reference": Field("Who asked"),
        "tags": Field("Tags"),
        "context": Field("More detail"),
        "previous_answer": Field("The reply that was given"),
        "conversation_id": Field("The conversation or ticket"),
        "source_event_id": Field("An id that no other question has"),
        "agent_id": Field("The agent's name"),
    },
    PAIRS: {
        "question": Field("The question", is_needed=True),
        "answer": Field("The agent's reply", is_needed=True),
        **_OF_CONVERSATIONS,
    },
    TURNS: {
        "text": Field("The message", is_needed=True),
        "role": Field("Whether a user or the agent said it", is_needed=True),
        **_OF_CONVERSATIONS,
    },
    LOG: {},
}


@dataclass
class Choices:
    kind: str = ""
    """Empty to have it guessed."""
    columns: dict[str, str] = field(default_factory=dict)
    """From a field to its column, or to nothing. One that is missing is guessed."""
    dates: str = ""
    encoding: str = ""
    tags_by_spaces: bool = False
    agent: str = ""
    """For conversations that name none."""
    speaker: str = ""
    """What a table calls the agent, where it has names in place of roles."""

    @property
    def day_first(self) -> bool | None:
        return {"day-first": True, "month-first": False}.get(self.dates)


@dataclass
class Preview:
    taken_for: str = ""
    headings: list[str] = field(default_factory=list)
    asks_encoding: bool = False
    speakers: list[str] = field(default_factory=list)
    """The commonest of those whose role isn't known."""
    problem: str = ""
    """Why it can't be imported as it is."""
    new: int = 0
    known: int = 0
    left_out: int = 0
    first: float | None = None
    last: float | None = None
    labels: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def show(self, cells: list[str]) -> None:
        if len(self.rows) < ROWS_SHOWN:
            self.rows.append([storable(one_line(cell, LONGEST_CELL)) for cell in cells])

    def note_time(self, time: float) -> None:
        self.first, self.last = min(time, self.first or time), max(time, self.last or time)
