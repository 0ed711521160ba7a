"""The plain values that checks return."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from audit.checks.answers.check import QueueChanges
    from audit.checks.answers.sayings import Saying
    from audit.conversations.unanswered.misses import Miss
    from audit.quality.tally import Tally

UNSYNCED_WRITES = "the sync was not whole, so changes may be missing"
"""A limit that a later run makes up for, since it sees those changes."""
LEFT_WAITING = "answers_left_waiting"
"""A count that isn't added up over runs, since each run counts all the replies that wait."""
LASTING_DETAILS = ("tier", "count", "changed_on")
"""Those of a flag's details that quote nobody. They are stored with its place, and so outlive an erasure."""


@dataclass(kw_only=True, slots=True)
class Flag:
    """One fault at one place. Flags with the same code, subject and team are one thing to fix."""

    code: str
    subject: str
    """What stays the same from night to night."""
    message: str
    path: str | None = None
    line: int | None = None
    place: str | None = None
    """In place of the line, where people never see the note as Markdown: its page or heading."""
    address: str | None = None
    """Where the original can be read."""
    target: str | None = None
    suggestion: str | None = None
    agent: str | None = None
    event_ids: list[str] = field(default_factory=list)
    team_id: int | None = None
    other_team_id: int | None = None
    """Both sides of a conflict own it."""
    reach: int = 0
    """How much depends on it, such as the notes that link here."""
    is_in_demand: bool = False
    """Agents cite the note, or people ask about it."""
    details: dict[str, Any] = field(default_factory=dict)
    is_new: bool = True
    cause: str = ""
    """Shared by flags that one decision would settle, though each has its own subject."""
    is_in_backlog: bool = False

    @property
    def lasting_details(self) -> dict[str, Any]:
        return {key: self.details[key] for key in LASTING_DETAILS if key in self.details}


class Verdict(Enum):
    """What a run says of an earlier flag that it did not raise again."""

    PASSED = auto()
    UNDECIDED = auto()
    """It is still to be checked, and could not be this time. Its finding stays open."""
    NOT_CHECKED = auto()
    """What it was about is gone from the audit."""


def nothing_examined(flag: Flag) -> Verdict:
    return Verdict.NOT_CHECKED


@dataclass
class Bookmark:
    """Where a check takes up next time."""

    files: dict[str, tuple[str, bytes] | None] = field(default_factory=dict)
    """Each log's stamp and keys; None where the stored ones stand. Logs that aren't named are forgotten."""
    state: Any = None


@dataclass(kw_only=True)
class Result:
    flags: list[Flag] = field(default_factory=list)
    counts: dict[str, int] = field(default_factory=dict)
    skipped: str = ""
    """Why the check didn't run."""
    crash: str = ""
    caution: str = ""
    """Turns a line amber without a finding."""
    limits: list[str] = field(default_factory=list)
    """What kept it from looking at everything, in a few words each. They end its line, which is then not green."""
    pending: list[str] = field(default_factory=list)
    """Like limits, but a later run makes up for them, and then they leave the line."""
    bookmark: Bookmark | None = None
    passed: list[Flag] = field(default_factory=list)
    """The faults that it looked for and did not find, by their code and subject."""
    verdict_on: Callable[[Flag], Verdict] = field(default=nothing_examined, compare=False, repr=False)
    """In place of `passed`, where there are too many subjects to list. It gets each place of an open finding."""
    undecided: list[Flag] = field(default_factory=list)
    """Findings that this run could neither confirm nor clear."""
    unchecked_codes: list[str] = field(default_factory=list)
    """Kinds of finding that this run could not look for."""
    remarks: list[str] = field(default_factory=list)
    closes_findings: bool = False
    """It was skipped because what its findings were about is gone."""
    rows: list[dict[str, Any]] = field(default_factory=list)
    """What it looked at: the writes, or the tests."""
    cited: set[str] = field(default_factory=set)
    """The notes that it saw agents cite."""
    misses: list["Miss"] = field(default_factory=list)
    """The questions that it saw go unanswered."""
    queue: "QueueChanges | None" = None
    """What has changed among the replies that wait for the judge."""
    tally: "Tally | None" = field(default=None, compare=False, repr=False)
    """The replies and ratings that are to be counted."""
    wrong_replies: dict[str, set["Saying"]] = field(default_factory=dict, compare=False, repr=False)
    """By the subject of their flag, muted or not."""

    @property
    def has_run(self) -> bool:
        return not (self.skipped or self.crash)
