"""Gathers the replies of one run, each different one once, within fixed limits."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from audit.checks.answers.lookups import Lookups
from audit.checks.answers.sayings import Saying
from audit.conversations.turns import TURN_BREAK, AgentTurn
from kebivo.nlp.contradictions import may_contradict
from kebivo.nlp.detectors.personal_data import masked
from kebivo.nlp.spans import without_fences

PART, QUESTION, EARLIER_QUESTION = 1_200, 600, 300
"""In bytes."""
MOST_PLAIN, MOST_OTHERS = 5_000, 15_000
"""Different texts in a run: those that the local tier could flag, and those that only a judge could."""
MOST_SAYINGS = 200_000
_BREAKS = (re.compile(r"\n\s*\n"), re.compile(r"\n|[.!?。]\s"), re.compile(r"\s"))
_WORD = re.compile(r"\w")


class Exchange(NamedTuple):
    """All that a verdict depends on, beside the notes."""

    text: str
    """The reply, or one part of a long one."""
    question: str = ""
    earlier_question: str = ""
    reads: tuple[str, ...] = ()
    """The agent's folders, if it doesn't read all."""
    looked_up: tuple[float, ...] = ()
    """The numbers in the text that a tool gave for this user."""
    tool_results: str = ""


@dataclass(slots=True, eq=False)
class Held:
    exchange: Exchange
    sayings: list[Saying] = field(default_factory=list)
    is_plain: bool = False
    """The local tier could flag it."""
    settled: list[str] = field(default_factory=list)
    """Marks of its sentences that have been flagged, so that the other tier doesn't count them again."""
    row_id: int | None = None
    """Of one that waits from an earlier run."""
    failures: int = 0


class Collector:
    def __init__(self, lookups: Lookups, *, has_judge: bool) -> None:
        self.lookups, self.has_judge = lookups, has_judge
        self.held: dict[Exchange, Held] = {}
        self.left_out = 0
        self._room = {True: MOST_PLAIN, False: MOST_OTHERS}
        self._sayings = 0
        self._plain_texts: set[str] = set()

    def add(self, turn: AgentTurn, *, reads: Sequence[str]) -> None:
        *_, earlier, question = ["", *turn.asked.split(TURN_BREAK)]
        asked = Exchange("", _ends(question, QUESTION), _ends(earlier, EARLIER_QUESTION), tuple(reads))
        if self.has_judge:
            asked = asked._replace(tool_results=self.lookups.latest(turn))
        saying = Saying(turn.id, turn.time, turn.agent, turn.session, turn.user)
        have_room = [self._hold(asked._replace(text=part), turn, saying) for part in parts_of(turn.text)]
        self.left_out += not all(have_room)

    def _hold(self, exchange: Exchange, turn: AgentTurn, saying: Saying) -> bool:
        """False where there is no room to check it."""
        if not (self.has_judge or self._room[True] or exchange.text in self._plain_texts):
            return False  # unread, since reading is most of the cost
        is_plain = exchange.text in self._plain_texts or may_contradict(exchange.text)
        if not (is_plain or self.has_judge):
            return True
        exchange = exchange._replace(looked_up=self.lookups.numbers_given(turn, exchange.text))
        if self.has_judge and not self._room[True]:
            is_plain = False  # the judge can still take it
        if self._sayings >= MOST_SAYINGS or not (exchange in self.held or self._room[is_plain]):
            return False
        if exchange not in self.held:
            self.held[exchange] = Held(exchange, is_plain=is_plain)
            self._room[is_plain] -= 1
            if is_plain:
                self._plain_texts.add(exchange.text)
        self.held[exchange].sayings.append(saying)
        self._sayings += 1
        return True


def parts_of(reply: str) -> Iterator[str]:
    """All but its blocks of code, cut between paragraphs where that is possible, and else between sentences."""
    text, start = re.sub(r" {8,}", " ", without_fences(reply)), 0
    while start < len(text):
        end = _end_of_part(text, start)
        if _WORD.search(part := text[start:end].strip()):
            yield part
        start = end


def _end_of_part(text: str, start: int) -> int:
    length = _within(text[start : start + PART], PART)
    if len(text) - start <= length:
        return len(text)
    for pattern in _BREAKS:
        if ends := [found.end() for found in pattern.finditer(text, start + length // 3, start + length)]:
            return ends[-1]
    return start + length


def _within(text: str, size: int) -> int:
    """How many of its characters fit into so many bytes, which say more of what a model has room for."""
    return len(text[:size].encode(errors="replace")[:size].decode(errors="ignore"))


def _ends(text: str, size: int) -> str:
    """People put their question before or after what they paste. Half an address would escape masking."""
    if len(text) <= (length := _within(text, size)):
        return text
    text = masked(text)
    return f"{text[: length // 2]} … {text[-length // 2 :]}"
