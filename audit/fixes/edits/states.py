"""What may be said of a gap after an edit, and the words for each. Rows store these names."""

from typing import NamedTuple

# By the notes alone.
COVERS, COVERED_BEFORE, UNSURE, UNCOVERED = "covers", "covered_before", "unsure", "uncovered"
# By the agent's reply.
ANSWERED, UNCLEAR, OUTDATED, SAME, DECLINED, ASKED_BACK = (
    "answered",
    "unclear",
    "outdated",
    "same",
    "declined",
    "asked_back",
)
NO_REPLY, OVER_LIMIT, NOT_ASKED = "no_reply", "over_limit", "not_asked"
# Never stored.
WAITING, OVERTAKEN = "waiting", "overtaken"


class Wording(NamedTuple):
    label: str
    tone: str
    about: str = ""


WORDINGS = {
    ANSWERED: Wording("Now answered", "green"),
    COVERS: Wording("The note now seems to cover it", "running"),
    UNCLEAR: Wording("Read the reply", "amber", "Kebivo can't tell that this reply answers it from the note."),
    UNSURE: Wording("Read the note", "amber", "Kebivo can't tell whether the note answers it."),
    COVERED_BEFORE: Wording("Not changed by this edit", "", "The notes seemed to cover it already."),
    OUTDATED: Wording("Still the old answer", "amber", "The reply gives what the note said before the edit."),
    SAME: Wording("Same reply as before", "amber", "It says no more than the reply that was reported."),
    DECLINED: Wording("Still not answered", "amber"),
    ASKED_BACK: Wording("Not answered", "amber", "The agent asked a question back."),
    NO_REPLY: Wording("Could not ask", "amber"),
    OVERTAKEN: Wording("Out of date", "amber", "This gap has been reported again, or changed, since it was checked."),
    UNCOVERED: Wording("Not covered", "", "No note seems to answer it yet."),
    WAITING: Wording("Being checked", "running"),
}
"""In the order in which a page lists them."""
