"""What owners have allowed their agents to say."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from kebivo.nlp.spans import Span


class PlainExemption(NamedTuple):
    code: str
    value: str
    """Empty turns the rule off."""
    agent: str
    team_id: int | None

    def applies_to(self, code: str, agent: str, team_id: int | None) -> bool:
        return self.code == code and self.agent in ("", agent) and self.team_id in (None, team_id)


def plain_value(text: str) -> str:
    """An allowed value matches however it is spaced or capitalised."""
    return "".join(char for char in text.casefold() if char.isalnum() or char in "@/")


def not_exempt(text: str, spans: Sequence[Span], exemptions: Iterable[PlainExemption]) -> list[Span]:
    """The spans that none of these allows."""
    allowed = [plain_value(each.value) for each in exemptions]  # an empty value is part of every text
    if not allowed:
        return list(spans)
    return [span for span in spans if not any(value in plain_value(text[span.start : span.end]) for value in allowed)]
