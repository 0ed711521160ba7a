"""What "Keep it fixed" opens with. It is only a suggestion: nothing is recorded until a person means it."""

from typing import NamedTuple

from audit.fixes.edits.agents import earlier_replies
from audit.fixes.edits.facts import phrase_for
from audit.fixes.edits.lines import bearing_on
from audit.fixes.edits.offers import Offer
from audit.fixes.edits.texts import changed_lines_in
from audit.models import Recheck
from feedback.gaps.models import GapGroup
from kebivo.nlp.patterns import contains
from knowledge.models import Note


class Suggestion(NamedTuple):
    note_path: str = ""
    phrase: str = ""


def phrase_offered(offer: Offer, row: Recheck) -> str:
    """It is the note's words, so someone outside the note's team gets it only where the agent has said it too."""
    return row.phrase if offer.may_see_note or contains(row.reply, row.phrase) else ""


def suggestion_for(group: GapGroup, offer: Offer | None, closest: Note | None) -> Suggestion:
    """From the worker's check of an edit, or else by keywords from the `closest` note, if the person may see it."""
    if offer and (phrase := phrase_offered(offer, offer.rechecks[0])):
        return Suggestion(offer.edit.path if offer.may_see_note else "", phrase)
    if closest is None:
        return Suggestion()
    lines = [] if offer else bearing_on(group.question, changed_lines_in(closest))
    return Suggestion(closest.path, phrase_for(group.question, lines, earlier=earlier_replies(group)) if lines else "")
