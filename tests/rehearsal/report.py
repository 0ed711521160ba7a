"""The figures as text, and each fault's story."""

from collections import Counter
from dataclasses import asdict

from tests.rehearsal import scoring
from tests.rehearsal.records import NOISE, REAL, UNKNOWN


def _table(rows):
    rows = [[str(cell) for cell in row] for row in rows]
    widths = [max(len(row[column]) for row in rows if column < len(row)) for column in range(len(rows[0]))]
    return "\n".join(
        "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=False)).rstrip() for row in rows
    )


def _share(share):
    return "none" if share is None else f"{share:.0%}"


def _days(days):
    return f"{len(days)}, in {scoring.middle(days):g} d" if days else "0"


def _points(points):
    return "not given" if points is None else f"up to {points:g} points off"


def _kinds(diary):
    rows = [("Fault", "Planted", "Caught", "At owner in a day", "At owner", "Mended", "Proved")]
    for each in scoring.by_kind(diary):
        counts = (each.planted, f"{each.caught} ({each.caught / (each.planted or 1):.0%})", each.in_a_day)
        days = map(_days, (each.to_owner, each.to_mend, each.to_proof))
        rows.append((each.kind, *counts, *days) if each.planted else (each.kind, "not planted"))
    return f"{_table(rows)}\nDays are medians, from the day of planting."


def _items(items):
    rows = [("Shown to owners", "Items", "Real", "Noise", "Unknown")]
    for kind, number in Counter(item.kind for item in items).most_common():
        verdicts = Counter(item.verdict for item in items if item.kind == kind)
        rows.append((kind, number, verdicts[REAL], verdicts[NOISE], verdicts[UNKNOWN]))
    return _table(rows)


def _weeks(weeks):
    rows = [("Week", "Asked", "True rate", "Kebivo's count", "True so far", "After spot checks")]
    return _table(rows + [(week.number, week.asked, *map(_share, week[2:])) for week in weeks])


def _aims(diary, items, weeks):
    in_a_day = sum(kind.in_a_day for kind in scoring.by_kind(diary))
    unknown = sum(item.verdict == UNKNOWN for item in items)
    counted = scoring.widest_miss([(week.true, week.counted) for week in weeks])
    checked = scoring.widest_miss(
        [(each.true_so_far, each.spot_checked) for each in weeks if each.spot_checked is not None]
    )
    lines = (
        f"8 in 10 faults at the right owner within a day: {in_a_day} of {len(diary.faults)}",
        f"noise under 1 in 10: {_share(scoring.noise_share(items))} of {len(items) - unknown}, and {unknown} unknown",
        f"the answer rate within 5 points: {_points(counted)}; after spot checks, {_points(checked)}",
    )
    return _table(
        [("Met" if is_met else "Missed", line) for is_met, line in zip(scoring.aims(diary), lines, strict=True)]
    )


def summary(diary):
    items, weeks = scoring.items_shown(diary), scoring.by_week(diary)
    return "\n\n".join([_kinds(diary), _items(items), _weeks(weeks), _aims(diary, items, weeks)])


def _story(fault, diary):
    seen = [each for each in diary.sightings if fault.number in each.faults]
    first_seen = {(each.url, each.team, each.comebacks): each for each in reversed(seen)}.values()
    urls = {each.url for each in seen}
    replies = [each for each in diary.exchanges if fault.number in each.faults and each.is_staff]
    events = [(each.day, f"{each.team} is shown {each.url} {each.kind}: {each.title}") for each in first_seen]
    events += [(day, f"{team} {what}") for day, team, url, what in diary.actions if url in urls and day > fault.day]
    events += [(day, f"Kebivo shows {url} as proved") for day, url in diary.proofs if url in urls and day > fault.day]
    if replies:
        first = replies[0]
        events.append((first.day, f"first of {len(replies)} replies that show it: “{first.question}” “{first.reply}”"))
    lines = [f"  day {day}: {' '.join(what.split())}" for day, what in sorted(events, key=lambda each: each[0])]
    fate = ", ".join(f"{name} {days}" for name, days in scoring.fate_of(fault, diary)._asdict().items())
    owners = ", ".join(dict.fromkeys(fault.teams))
    return "\n".join([f"{fault.number}. Day {fault.day}, {fault.kind}, for {owners}: {fault.story} ({fate})", *lines])


def details(diary):
    doubtful = [
        f"{item.verdict}, day {item.day}, {item.team}, {item.url} {item.kind}: {item.title}"
        for item in scoring.items_shown(diary)
        if item.verdict != REAL
    ]
    refused = [f"day {day}, {team}, {url}: {what}" for day, team, url, what in diary.actions if "was refused" in what]
    return "\n\n".join([*(_story(fault, diary) for fault in diary.faults), "\n".join(doubtful + refused)])


def as_json(diary):
    whole = asdict(diary)
    for fault, shown in zip(diary.faults, whole["faults"], strict=True):
        shown |= {"changes": list(fault.changes), "fate": scoring.fate_of(fault, diary)._asdict()}
    return whole | {"aims": scoring.aims(diary)._asdict()}
