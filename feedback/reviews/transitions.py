"""Who handles a rejection, and which status may follow which."""

from typing import NamedTuple

HUMAN, AI, AI_WITH_REVIEW = "human", "ai_correction", "ai_correction_with_human_review"
MOVES = {
    "pending": ("routing", "correcting", "escalated", "resolved", "dismissed"),
    "routing": ("pending", "correcting", "escalated", "resolved", "dismissed"),
    "correcting": ("escalated", "resolved", "dismissed"),
    "escalated": ("pending", "correcting", "resolved", "dismissed"),
    "resolved": ("pending",),
    "dismissed": ("pending",),
}
LONGEST_CHAIN = 3


def may_move(status: str, to: str, *, has_correction_to_review: bool) -> bool:
    """Deciding on a correction may keep the status: trying again, or accepting one whose rejection is resolved."""
    if has_correction_to_review and to == status:
        return to in ("correcting", "resolved")
    return to in MOVES[status]


class Handling(NamedTuple):
    handler: str
    reject_target: str


def handling(*, requested: str, gates_handler: str, gates_target: str, default: str) -> Handling:
    """The caller is sent back to a node only when nobody chose a handler, so that no rejection is reworked twice."""
    handler = requested or gates_handler or default or HUMAN
    goes_back = handler == HUMAN and not (requested or gates_handler)
    return Handling(handler, gates_target if goes_back else "")
