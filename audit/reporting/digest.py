"""The five lines, one for each check."""

from collections import Counter
from collections.abc import Callable
from typing import TypedDict

from audit.findings.kinds import CHECK_TITLES, KINDS, LAMPS
from audit.results import Result
from kebivo.lib.text import count, one_line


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
        tally("conflict", "", "conflicting_notes"),
        tally("unreadable", "unreadable", "unreadable_note"),
        stale and f"{stale} of {total:,}",
    ]
    text = _listed(parts, "nothing wrong") + ("" if stale else f"; {count(total, 'note')} checked")
    return text + "; conflicts not checked" * result.counts.get("conflicts_unchecked", 0)


def _rules(result: Result, tally: Tally) -> str:
    codes = [code for code, kind in KINDS.items() if kind.check == "rules" and kind.is_event]
    leaks, logs = tally("", "", "personal_data").partition(" ")[0], tally("unreadable log", "", "unreadable_activity")
    text = f"{tally('warning', '', *codes) or 'no warnings'} across {count(result.counts['messages'], 'message')}"
    return _listed([text, leaks and f"{leaks} with personal data", logs, _unlisted(result)], "")


def _drift(result: Result, tally: Tally) -> str:
    parts = [
        tally("metric conflict", "", "metric_conflict"),
        tally("broken citation", "", "broken_citation"),
        tally("uncited claim", "", "uncited_claim"),
        tally("read failure", "", "read_failure"),
    ]
    return _listed([*parts, _unlisted(result)], f"none across {count(result.counts['messages'], 'message')}")


def _unlisted(result: Result) -> str:
    return f"{result.counts['unlisted']:,} more not listed" if result.counts.get("unlisted") else ""


def _behaviour(result: Result, tally: Tally) -> str:
    errors = sum(row["outcome"] == "error" for row in result.rows)
    return f"{result.counts['passed']:,} of {result.counts['tests']:,} passing" + f", {errors:,} could not run" * bool(
        errors
    )


def _writes(result: Result, tally: Tally) -> str:
    total = result.counts["writes"]
    if not total:
        return "took a baseline; changes show from the next run" if result.counts.get("baselines") else "none"
    unexplained = sum(row["source"] == "unexplained" for row in result.rows)
    return f"{total:,}, {f'{unexplained:,} unexplained' if unexplained else 'all from expected sources'}"


SUMMARIES = {"notes": _notes, "rules": _rules, "drift": _drift, "behaviour": _behaviour, "writes": _writes}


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
        # A test whose finding is muted still hasn't passed.
        is_amber = found or result.caution or result.counts.get("passed", 0) < result.counts.get("tests", 0)
        light = "red" if is_red else "amber" if is_amber else "green"
        text = result.caution if result.caution and not found else SUMMARIES[check](result, tally)
    return {"check": check, "light": light, "text": one_line(f"{CHECK_TITLES[check]}: {text}", 400)}


def as_text(lines: list[Line]) -> list[str]:
    return [f"{LAMPS[line['light']]} {line['text']}" for line in lines]
