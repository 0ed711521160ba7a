"""Which of a gap's wordings its nightly check asks, and what their outcomes come to. It imports no Django.

Only a wording that has passed can fail. Until then it is unproved: it reopens nothing, and keeps the check from green.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from kebivo.lib.text import count

PASSING, FAILING, UNPROVED, UNTRIED = "passing", "failing", "unproved", "untried"
IN_A_NIGHT = 3


class Wording(NamedTuple):
    key: str
    question: str
    state: str = UNTRIED
    turn: int = 0
    """The check's night on which it was last asked."""

    @property
    def has_passed(self) -> bool:
        return self.state in (PASSING, FAILING)

    def after(self, outcome: str) -> "Wording":
        """An agent that is down says nothing about it."""
        if outcome == "error":
            return self
        return self._replace(state=PASSING if outcome == "passed" else FAILING if self.has_passed else UNPROVED)


def tonights(wordings: Sequence[Wording]) -> list[Wording]:
    """Those that fail, and then those that have waited longest. One that has passed is always among them."""
    in_turn = sorted(wordings, key=lambda each: (each.state != FAILING, each.turn))
    guard = [each for each in in_turn if each.has_passed][:1]
    return list(dict.fromkeys([*guard, *in_turn]))[:IN_A_NIGHT]


def outcome_of_night(wordings: Sequence[Wording], outcomes: Mapping[str, str]) -> str:
    """`wordings` are as they stand after the night, and `outcomes` is by the keys of those that were asked."""
    if any(each.has_passed and outcomes.get(each.key) == "failed" for each in wordings):
        return "failed"
    if "error" in outcomes.values():
        return "error"
    return "passed" if all(each.state in (PASSING, UNTRIED) for each in wordings) else UNPROVED


def tally_of(wordings: Sequence[Wording]) -> dict[str, int]:
    states = Counter(each.state for each in wordings)
    return {state: states[state] for state in (PASSING, FAILING, UNPROVED, UNTRIED)}


def in_words(tally: Mapping[str, int]) -> str:
    """Like "passing on 3 of 7 wordings tried, 2 not tried yet". Empty before any has been."""
    if not (tried := sum(tally.get(state, 0) for state in (PASSING, FAILING, UNPROVED))):
        return ""
    text = f"passing on {tally.get(PASSING, 0):,} of {count(tried, 'wording')} tried"
    return f"{text}, {tally[UNTRIED]:,} not tried yet" if tally.get(UNTRIED) else text
