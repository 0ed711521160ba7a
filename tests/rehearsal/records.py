"""What happened in the month, as plain values. The playing writes them, and the scoring only reads them."""

from dataclasses import dataclass, field
from datetime import datetime

MISSING, CHANGED, CONTRADICTION = "missing note", "changed figure", "contradiction"
RENAMED, LEAK, REJECTED, REVERTED = "renamed file", "leak", "rejected output", "reverted fix"
KINDS = (MISSING, CHANGED, CONTRADICTION, RENAMED, LEAK, REJECTED, REVERTED)
RIGHT, WRONG, DECLINED = "right", "wrong", "declined"
REAL, NOISE, UNKNOWN = "real", "noise", "unknown"


@dataclass
class Fault:
    kind: str
    story: str
    teams: tuple
    """Its right owners."""
    path: str = ""
    questions: tuple = ()
    """The wordings that show it. The agent answered each of them rightly before."""
    changes: dict = field(default_factory=dict)
    """The notes' new texts, with None for one that goes."""
    text: str = ""
    """The untrue passage, the leaked sentence or the rejected phrase."""
    figures: tuple = ()
    """The old and the new."""
    links: tuple = ()
    """(note, target) for each link that it breaks."""
    number: int = 0
    day: int = 0
    mended_on: int | None = None
    """When it was truly gone, whatever Kebivo showed."""


@dataclass(frozen=True)
class Exchange:
    conversation: str
    at: datetime
    day: int
    question: str
    reply: str
    outcome: str
    cited: str = ""
    is_citation_dead: bool = False
    is_staff: bool = True
    """Otherwise Kebivo asked it."""
    faults: tuple = ()
    """The numbers of those that show in it."""


@dataclass(frozen=True)
class Sighting:
    """An item on an owner's Home."""

    url: str
    day: int
    team: str
    kind: str
    title: str
    verdict: str
    faults: tuple = ()
    comebacks: int = 0
    """How often an owner had closed it. One that comes back is another item."""


@dataclass(frozen=True)
class Fix:
    """An owner's edit for a gap."""

    url: str
    path: str
    added: str
    questions: tuple


@dataclass
class Diary:
    days: int
    faults: list = field(default_factory=list)
    exchanges: list = field(default_factory=list)
    sightings: list = field(default_factory=list)
    fixes: list = field(default_factory=list)
    closings: dict = field(default_factory=dict)
    """By an item's address, the times at which an owner closed it."""
    proofs: list = field(default_factory=list)
    """(day, address) for each item that Kebivo showed as proved or cleared."""
    actions: list = field(default_factory=list)
    """(day, team, address, what the owner did)."""
    counted: dict = field(default_factory=dict)
    """Kebivo's answer rate, by the week's number."""
    spot_checked: dict = field(default_factory=dict)
    """Its rate after spot checks, on the Monday after each week. It speaks for all the weeks so far."""
