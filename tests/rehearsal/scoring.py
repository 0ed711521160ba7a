"""From a diary to the figures. It is pure; docs/rehearsal.md defines each figure."""

from collections import Counter
from statistics import median
from typing import NamedTuple

from tests.rehearsal.records import KINDS, NOISE, REAL, RIGHT, UNKNOWN

IN_A_DAY_AIM, NOISE_AIM, POINTS_AIM = 0.8, 0.1, 5


class Fate(NamedTuple):
    """Days since the fault was planted, or None for never."""

    caught: int | None
    at_owner: int | None
    mended: int | None
    proved: int | None


class KindScore(NamedTuple):
    kind: str
    planted: int
    caught: int
    in_a_day: int
    to_owner: list
    to_mend: list
    to_proof: list


class Week(NamedTuple):
    number: int
    asked: int
    true: float
    counted: float | None
    true_so_far: float
    spot_checked: float | None


def fate_of(fault, diary):
    seen = [each for each in diary.sightings if fault.number in each.faults and each.day >= fault.day]
    is_mended = fault.mended_on is not None
    # A proof counts only if it follows a sighting, and the fault was really gone.
    proved = [
        day
        for day, url in diary.proofs
        if is_mended and day >= fault.mended_on and any(each.url == url and each.day < day for each in seen)
    ]
    at_owner = [each.day for each in seen if each.team in fault.teams]
    days = ([each.day for each in seen], at_owner, [fault.mended_on] if is_mended else [], proved)
    return Fate(*(min(each) - fault.day if each else None for each in days))


def by_kind(diary):
    scores = []
    for kind in KINDS:
        fates = [fate_of(fault, diary) for fault in diary.faults if fault.kind == kind]
        caught, *days = ([fate[part] for fate in fates if fate[part] is not None] for part in range(len(Fate._fields)))
        scores.append(KindScore(kind, len(fates), len(caught), sum(each <= 1 for each in days[0]), *days))
    return scores


def items_shown(diary):
    """One sighting for each item, whoever saw it and however often. It is real if it ever was."""
    items, order = {}, (REAL, NOISE, UNKNOWN)
    for sighting in sorted(diary.sightings, key=lambda each: order.index(each.verdict)):
        items.setdefault((sighting.url, sighting.comebacks), sighting)
    return sorted(items.values(), key=lambda each: each.day)


def noise_share(items):
    """Of those that can be judged."""
    verdicts = Counter(item.verdict for item in items)
    return verdicts[NOISE] / judged if (judged := verdicts[NOISE] + verdicts[REAL]) else None


def by_week(diary):
    asked = [((each.day - 1) // 7 + 1, each.outcome == RIGHT) for each in diary.exchanges if each.is_staff]
    weeks = []
    for number in sorted({week for week, _ in asked}):
        now = [is_right for week, is_right in asked if week == number]
        so_far = [is_right for week, is_right in asked if week <= number]
        counted, spot_checked = diary.counted.get(number), diary.spot_checked.get(number)
        weeks.append(Week(number, len(now), sum(now) / len(now), counted, sum(so_far) / len(so_far), spot_checked))
    return weeks


def widest_miss(pairs):
    """In points, between each true rate and Kebivo's. None if Kebivo gave no rate for one of them."""
    if not pairs or any(shown is None for _, shown in pairs):
        return None
    return round(max(abs(true - shown) for true, shown in pairs) * 100, 1)


class Aims(NamedTuple):
    in_a_day: bool
    noise: bool
    rate: bool


def aims(diary):
    """One that could not be measured is missed."""
    kinds, noise = by_kind(diary), noise_share(items_shown(diary))
    planted, points = len(diary.faults), widest_miss([(week.true, week.counted) for week in by_week(diary)])
    return Aims(
        in_a_day=planted > 0 and sum(kind.in_a_day for kind in kinds) / planted >= IN_A_DAY_AIM,
        noise=noise is not None and noise < NOISE_AIM,
        rate=points is not None and points <= POINTS_AIM,
    )


def middle(days):
    return median(days) if days else None
