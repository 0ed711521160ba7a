"""The five lines, one for each check."""

from collections import Counter
from collections.abc import Callable
from typing import TypedDict

from audit.kinds import CHECK_TITLES, KINDS, LAMPS
from audit.results import Result
from kebivo.core.phrases import count, one_line


class Line(TypedDict):
    check: str
    light: str
    text: str


Tally = Callable[..., str]
"""tally(words for one, words for many, codes…) is like "3 broken links (1 new)", or empty."""


def _notes(result: Result, tally: Tally) -> str:
    total, stale = result.counts["notes"], tally("stale", "stale", "stale_note")
    parts = [
        tally("front matter fault", "", "front_matter_missing", "front_matter_invalid"),
        tally("broken link", "", "broken_link", "broken_anchor"),
        tally("unreadable", "unreadable", "unreadable_note"),
        stale and f"{stale} of {total:,}",
    ]
    return _listed(parts, "nothing wrong") + ("" if stale else f" in {count(total, 'note')}")


SUMMARIES = {"notes": _notes}


def _listed(parts: list[str], otherwise: str) -> str:
    return ", ".join(filter(None, parts)) or otherwise


def line_for(check: str, result: Result, *, show_new: bool) -> Line:
    found, new = Counter(flag.code for flag in result.flags), Counter(flag.code for flag in result.flags if flag.is_new)

    def tally(one: str, many: str, *codes: str) -> str:
        number, fresh = sum(found[code] for code in codes), sum(new[code] for code in codes)
        return count(number, one, many) + f" ({fresh:,} new)" * bool(show_new and fresh) if number else ""

    if result.crash:
        light, text = "red", f"the check crashed ({result.crash})"
    elif result.skipped:
        light, text = "grey", result.skipped
    else:
        is_red = any(KINDS[code].is_red for code in found)
        light = "red" if is_red else "amber" if found or result.caution else "green"
        text = result.caution if result.caution and not found else SUMMARIES[check](result, tally)
    return {"check": check, "light": light, "text": one_line(f"{CHECK_TITLES[check]}: {text}", 400)}


def as_text(lines: list[Line]) -> list[str]:
    return [f"{LAMPS[line['light']]} {line['text']}" for line in lines]
