"""The next step on a gap's page, which follows from its work and from what has happened since. It is pure."""

from dataclasses import dataclass

from feedback.gaps.deleted_notes import advice_on
from feedback.gaps.models import Work
from kebivo.console.steps import Step

RESOLVE_OR_MORE = "Resolve, or other actions"
ERASED = Step(text="Its question was erased, so nobody can write for it. You can dismiss it.", action="dismiss")


@dataclass(frozen=True, kw_only=True)
class Situation:
    """Of a gap that is still open."""

    work: Work
    brief: str
    note: str = ""
    """The address of the closest note, if the person may open it."""
    may_ask: bool = False
    is_answered: bool = False
    """The agent was seen to answer it, after an edit or by its nightly check."""
    has_replies: bool = False
    """Someone asked the agent again, and neither the note nor the gap has changed since."""
    is_written: bool = False
    """A recent edit seems to cover it."""
    deleted_note: str = ""
    """The path of the person's own note by which it was routed, if that has been deleted."""


def step_for(gap: Situation) -> Step:
    brief = ("Get a brief", gap.brief)
    if gap.is_answered:
        return Step(text="The agent answers this now. If its answer is right, resolve the gap.", action="resolve")
    if gap.has_replies:
        text = "Read the agent's new answers. If they are right, resolve the gap. If not, work on the note."
        return Step(text=text, action="resolve", also=brief)
    if gap.is_written and gap.may_ask:
        return _ask("A note was edited, and now seems to cover this.", brief)
    if gap.is_written:
        text = "A note was edited, and now seems to cover this. If it does, resolve the gap."
        return Step(text=text, action="resolve", also=brief)
    if gap.deleted_note:
        text = advice_on(gap.deleted_note)
        return Step(text=text, link=gap.brief, label="Write it from the brief", more=RESOLVE_OR_MORE)
    if gap.work == Work.MISSED and gap.may_ask:
        return _ask("A note seems to answer this already, but the agent missed it.", brief)
    if gap.work == Work.MISSED:
        text = "A note seems to answer this already. If it does, tell whoever runs the agent, and resolve the gap."
        return Step(text=text, action="resolve", also=brief)
    if gap.work == Work.CORRECT:
        text = "The note on this needs correcting. The brief says what it says now, and where."
        return Step(text=text, link=gap.brief, label="Correct it from the brief", more=RESOLVE_OR_MORE)
    if gap.work == Work.LOOK and gap.note:
        text = "Kebivo doesn't know whether the notes answer this. Read the closest, and add the answer if it lacks it."
        return Step(text=text, link=gap.note, label="Read the closest note", also=brief, more=RESOLVE_OR_MORE)
    text = "Write the answer into your notes. The brief has what people asked, and where it might go."
    if gap.work == Work.LOOK:
        text = "If your notes lack the answer, write it in. The brief has what people asked."
    return Step(text=text, link=gap.brief, label="Write it from the brief", more=RESOLVE_OR_MORE)


def _ask(why: str, also: tuple[str, str]) -> Step:
    return Step(text=why, action="ask", label="Check whether the agent knows it now", also=also, more=RESOLVE_OR_MORE)
