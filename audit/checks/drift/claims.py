"""Which of a reply's figures are values of a metric."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from kebivo.nlp.detectors.figures import Figure
from kebivo.nlp.quantities.units import CURRENCIES
from kebivo.nlp.spans import sentence_around

MONEY, COUNT, RATE, ANY = "money", "count", "rate", "any"
COMMON = {
    "revenue": (MONEY, "revenue, revenues, turnover, takings, sales"),
    "MRR": (MONEY, "mrr, monthly recurring revenue"),
    "ARR": (MONEY, "arr, annual recurring revenue"),
    "profit": (MONEY, "profit, profits"),
    "average order value": (MONEY, "average order value, aov"),
    "ARPU": (MONEY, "arpu, average revenue per user"),
    "signups": (COUNT, "signups, signup, signed up, new users, registrations"),
    "orders": (COUNT, "orders, order count, order volume"),
    "active users": (COUNT, "active users"),
    "DAU": (COUNT, "dau, daily active users"),
    "MAU": (COUNT, "mau, monthly active users"),
    "NPS": (COUNT, "nps, net promoter score"),
    "churn": (RATE, "churn, churn rate, churned"),
    "conversion": (RATE, "conversion, conversion rate"),
    "gross margin": (RATE, "gross margin"),
}
_MONEY_UNITS = frozenset(CURRENCIES.values())
# Up to three words between a figure and its metric: the " new " of "351 new signups".
_LEADS_TO_METRIC = re.compile(r"[*_]*(?: (?:[$€£]|(?!and|but|on|for|to|with|while|from|per|across)[\w-]+)){0,3} [*_]*")
# A change or a bound, and not the value: "up about 5%", "+12".
_CHANGE_BEFORE = re.compile(
    r"\b(?:up|down|by|grew|rose|fell|dropped|increased|decreased|gained|lost|climbed|jumped|up to|every|"
    r"first|than|above|below)(?: about| around| roughly)?[ *_+]*$|[+±]$"
)
# "12 more", "$5 per seat"
_CHANGE_AFTER = re.compile(
    r"[ *_]*(?:more|less|fewer|higher|lower|increase|decrease|growth|drop|rise|above|below|ahead|behind|short|"
    r"off|up|down|each|per (?!cent|month))\b"
)
# Between a metric and a figure, these make it the value of something else: "orders ship for $5".
_OTHER_SUBJECT = re.compile(
    r"\b(?:spent|spend|costs?|refund\w*|fees?|price\w*|pay|paid|team|tax|discount|commission|limit|minimum|bonus|ship\w*|which|who)\b"
)
_NUMBERED = re.compile(r" #?\d{4,}\b")  # orders 55102 and 55187
# A plural after the figure: "signups came from 12 countries".
_COUNTS_OTHER = re.compile(r"[ *_]*(?!was|is|as|this|across|thanks)[a-z]+s\b")


class Claim(NamedTuple):
    metric: str
    figure: Figure
    name: tuple[int, int]
    """Where the metric is named."""
    sentence: tuple[int, int]


def _is_a_change(lowered: str, figure: Figure) -> bool:
    if _CHANGE_BEFORE.search(lowered, max(0, figure.start - 25), figure.start):
        return True
    return bool(_CHANGE_AFTER.match(lowered, figure.end))


class Metrics:
    def __init__(self, configured: Mapping[str, Sequence[str]]) -> None:
        self.by_word: dict[str, tuple[str, str]] = {}
        kinds = {name.lower(): kind for name, (kind, _) in COMMON.items()}
        chosen = configured or {name: words.split(", ") for name, (_, words) in COMMON.items()}
        for name, words in chosen.items():
            for word in (name.replace("_", " "), *words):
                self.by_word[" ".join(word.lower().split())] = (name, kinds.get(name.lower(), ANY))
        for word, metric in list(self.by_word.items()):
            if "signup" in word:
                self.by_word |= {word.replace("signup", other): metric for other in ("sign-up", "sign up")}
        self.pattern = re.compile(
            rf"\b(?:{'|'.join(map(re.escape, sorted(self.by_word, key=len, reverse=True)))})(?!\w)"
        )
        # The shortest words, which are in every longer one, for a quick first look at a reply.
        self.hints = {
            word for word in self.by_word if not any(other != word and other in word for other in self.by_word)
        }

    def are_named(self, lowered: str) -> bool:
        return any(map(lowered.__contains__, self.hints))

    def claims(self, lowered: str, figures: Sequence[Figure]) -> list[Claim]:
        claims: list[Claim] = []
        for figure in figures:
            sentence = sentence_around(lowered, figure.start, figure.end)
            names = list(self.pattern.finditer(lowered, *sentence))
            if not names or _is_a_change(lowered, figure):
                continue
            if name := self._following(lowered, figure, names) or self._preceding(lowered, figure, names):
                claims.append(Claim(self.by_word[name[0]][0], figure, name.span(), sentence))
        return claims

    def _following(self, lowered: str, figure: Figure, names: list[re.Match[str]]) -> re.Match[str] | None:
        """351 new signups; $12k in revenue."""
        name = next((name for name in names if name.start() >= figure.end), None)
        if name is None or not _LEADS_TO_METRIC.fullmatch(lowered, figure.end, name.start()):
            return None
        return name if self._fits(name, figure, is_counted=True) else None

    def _preceding(self, lowered: str, figure: Figure, names: list[re.Match[str]]) -> re.Match[str] | None:
        """Revenue for May was $362,800."""
        name = next((name for name in reversed(names) if name.end() <= figure.start), None)
        if name is None or figure.start - name.end() > 90 or _OTHER_SUBJECT.search(lowered, name.end(), figure.start):
            return None
        if not figure.unit and (_COUNTS_OTHER.match(lowered, figure.end) or _NUMBERED.match(lowered, name.end())):
            return None
        return name if self._fits(name, figure, is_counted=False) else None

    def _fits(self, name: re.Match[str], figure: Figure, *, is_counted: bool) -> bool:
        kind, unit = self.by_word[name[0]][1], figure.unit
        if kind == MONEY:
            if unit:
                return unit in _MONEY_UNITS
            return figure.value >= 1000 and name[0] != "sales"  # sales are as often counted
        if kind == COUNT:
            return not unit or (is_counted and unit in ("people", "users"))
        if kind == RATE:
            return unit == "%"
        return True
