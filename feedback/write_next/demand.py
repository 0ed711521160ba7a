"""How many people asked, and how lately. It imports no Django."""

import math
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

HALF_LIFE = timedelta(days=30)
"""Someone who last asked this long ago counts half as much as someone who asked today."""


class Asked(NamedTuple):
    at: datetime
    user: str = ""
    conversation: str = ""
    miss: str = ""
    """The same for a dispute's gap and its correction, which are one asking."""


class Demand(NamedTuple):
    people: int
    score: float
    """It gains 1 for twice the people, or for asking a half-life later. So a stored one never has to be aged."""
    is_exact: bool = True
    """Nobody can have been counted twice."""


def score_at(moment: datetime) -> float:
    return moment.timestamp() / HALF_LIFE.total_seconds()


def _together(scores: Collection[float]) -> float:
    best = max(scores)
    return best + math.log2(sum(2 ** (each - best) for each in scores))


def demand_of(askings: Sequence[Asked], counted: Sequence[Demand] = ()) -> Demand:
    """Each person counts once, at their latest asking. `counted` stands for askings that weren't read."""
    speakers = {each.conversation: each.user for each in askings if each.conversation and each.user}
    latest: dict[tuple[str, object], datetime] = {}
    for n, (at, user, conversation, miss) in enumerate(askings):
        who: tuple[str, object]
        if known := user or speakers.get(conversation):
            who = ("user", known)
        else:
            who = ("conversation", conversation) if conversation else ("report", miss or n)
        latest[who] = max(at, latest.get(who, at))
    people = len(latest) + sum(each.people for each in counted)
    score = _together([*map(score_at, latest.values()), *(each.score for each in counted)])
    is_known = not counted and all(kind == "user" for kind, _ in latest)
    return Demand(people, score, is_exact=is_known or people == 1)
