"""What owners have allowed their agents to say. An exception allows what it names, and no look-alike."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from kebivo.nlp.phrases import find_phrase
from kebivo.nlp.spans import Span

REACH = 400
"""How far from a flagged part an allowed value may start or end."""
_IDS = ("phone number", "card number", "IBAN", "national id")
_ADDRESS_OR_PATH = re.compile(r"[@/\\]|\.[a-z]")
_PART_OF_A_NAME = re.compile(r"[\w.+-]{2}")


class PlainExemption(NamedTuple):
    code: str
    value: str
    """Empty turns the rule off."""
    agent: str
    team_id: int | None
    rule_id: int | None = None

    def applies_to(self, code: str, agent: str, team_id: int | None) -> bool:
        return self.code == code and self.agent in ("", agent) and self.team_id in (None, team_id)

    def may_lift(self, rule_id: int, rule_team_id: int | None) -> bool:
        """A team's exception never lifts a rule that an administrator wrote for everyone."""
        if self.rule_id is None:
            return self.team_id in (None, rule_team_id)
        return self.rule_id == rule_id


def plain_value(text: str) -> str:
    """Without spaces, punctuation or capitals."""
    return "".join(char for char in text.casefold() if char.isalnum() or char in "@/")


def not_exempt(text: str, spans: Sequence[Span], exemptions: Iterable[PlainExemption]) -> list[Span]:
    """The spans that none of these allows."""
    values = [each.value for each in exemptions]
    if "" in values:
        return []
    return [span for span in spans if not any(_allows(value, text, span) for value in values)]


def _allows(value: str, text: str, span: Span) -> bool:
    """The value takes in the flagged part, as "Falcon Heavy" does "Falcon", or is a whole piece of it."""
    flagged = text[span.start : span.end]
    if span.what in _IDS and plain_value(value) == plain_value(flagged):
        return True
    first = max(0, span.start - REACH)
    for found in find_phrase(text[first : span.end + REACH], value):
        start, end = first + found.start - span.start, first + found.end - span.start
        if start <= 0 and end >= len(flagged):
            return True
        if start >= 0 and end <= len(flagged) and _is_a_whole_piece(flagged, start, end):
            return True
    return False


def _is_a_whole_piece(flagged: str, start: int, end: int) -> bool:
    """@acme.co is no piece of @acme.co.uk, nor /srv/kb of /srv/kb-private."""
    if not _ADDRESS_OR_PATH.search(flagged):
        return True
    is_parent_domain = "@" in flagged[:start] and flagged[start - 1] == "." and end == len(flagged)
    starts_inside_a_name = start > 0 and _PART_OF_A_NAME.match(flagged, start - 1) and not is_parent_domain
    return not (starts_inside_a_name or _PART_OF_A_NAME.match(flagged, end - 1))
