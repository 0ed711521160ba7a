"""A routing of the backlog as its page and the command show it: like gaps together, each lot with a few examples."""

from collections import defaultdict
from dataclasses import dataclass
from urllib.parse import urlencode

from django.db.models import Count, F, QuerySet, Window
from django.db.models.functions import RowNumber

from feedback.gaps.backlog.reasons import STAYING_WORDS, WORDS, Reason, teams_in
from feedback.gaps.models import ReroutedGap, Rerouting
from kebivo.core.models import Team
from kebivo.lib.text import count

EXAMPLES = 3
ALIKE = ("outcome", "reason", "from_teams", "to_team")
MOST_ASKED_FIRST = ("-group__occurrence_count", "pk")
Outcome = ReroutedGap.Outcome
HEADINGS = {
    Outcome.CHANGED: "{} changed since the preview, and stayed",
    Outcome.KEPT: "{} could not be moved back",
    Outcome.PLANNED: "{} would move",
    Outcome.MOVED: "{} moved",
    Outcome.UNDONE: "{} moved back",
    Outcome.STAYS: "{} left alone",
}
"""In the order shown: what didn't go as asked comes first."""


@dataclass(frozen=True)
class Lot:
    title: str
    reason: Reason
    why: str
    number: int
    examples: list[ReroutedGap]
    query: str
    """Names it in an address."""
    rows: QuerySet[ReroutedGap]


@dataclass(frozen=True)
class Section:
    outcome: str
    heading: str
    number: int
    lots: list[Lot]


def sections_of(rerouting: Rerouting) -> list[Section]:
    """It takes three queries, however many gaps there are."""
    rows, names = rerouting.gaps.all(), dict(Team.objects.values_list("pk", "name"))
    ranked = rows.annotate(
        place=Window(RowNumber(), partition_by=[F(name) for name in ALIKE], order_by=MOST_ASKED_FIRST)
    )
    examples = defaultdict(list)
    for row in _shown(rows.filter(pk__in=ranked.filter(place__lte=EXAMPLES).values("pk"))):
        examples[tuple(getattr(row, name) for name in ALIKE)].append(row)
    lots = defaultdict(list)
    for *key, number in rows.values_list(*ALIKE).annotate(number=Count("pk")).order_by("-number", *ALIKE):
        alike = dict(zip(ALIKE, key, strict=True))
        outcome, reason = alike["outcome"], Reason(alike["reason"])
        why = (STAYING_WORDS if outcome == Outcome.STAYS else WORDS)[reason]
        title = _title(outcome, alike["from_teams"], alike["to_team"], names)
        query = urlencode({"lot": "-".join(str(each or "") for each in key)})
        why = "" if outcome == Outcome.UNDONE else why
        lots[outcome].append(Lot(title, reason, why, number, examples[tuple(key)], query, _shown(rows.filter(**alike))))
    totals = {outcome: sum(lot.number for lot in lots[outcome]) for outcome in HEADINGS}
    if rerouting.state == Rerouting.State.UNDONE:
        headings = HEADINGS | {Outcome.PLANNED: "{} not moved, as it was stopped"}
    else:
        headings = HEADINGS
    return [
        Section(outcome, heading.format(count(totals[outcome], "gap")), totals[outcome], lots[outcome])
        for outcome, heading in headings.items()
        if totals[outcome]
    ]


def _shown(rows: QuerySet[ReroutedGap]) -> QuerySet[ReroutedGap]:
    return rows.select_related("group").defer("before").order_by(*MOST_ASKED_FIRST)


def _title(outcome: str, from_teams: str, to_team: int | None, names: dict[int, str]) -> str:
    gone = "a deleted team"
    source = " and ".join(sorted(names.get(pk, gone) for pk in teams_in(from_teams))) or "no team"
    if to_team is None:
        return f"With {source}"
    target = names.get(to_team, gone)
    if outcome == Outcome.UNDONE:
        return f"From {target} back to {source}"
    if outcome == Outcome.CHANGED:
        return f"Not moved from {source} to {target}"
    if outcome == Outcome.KEPT:
        return f"Not moved from {target} back to {source}"
    return f"From {source} to {target}"
