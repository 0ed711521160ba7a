"""The five lines, one for each check."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import TypedDict

from audit.checks.table import CHECKS
from audit.findings.kinds import KINDS, LAMPS
from audit.reporting.summaries import PLAIN_REASONS, Tally
from audit.results import Flag, Result
from kebivo.lib.text import count, one_line

LEFT_OUT = Result(skipped="left out of this run")
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")


class Line(TypedDict):
    check: str
    light: str
    text: str


@dataclass(kw_only=True)
class PeriodResult(Result):
    """A check's runs added up. Its flags are the open findings that those runs account for."""

    acknowledged: list[Flag] = field(default_factory=list)
    earlier: list[Flag] = field(default_factory=list)
    """Still open, and found before the period."""
    no_longer_checked: int = 0


def line_for(check: str, result: Result, *, show_new: bool, is_plain: bool = False) -> Line:
    """A plain one is for the console, which gives the check a name of its own."""
    period = result if isinstance(result, PeriodResult) else PeriodResult(flags=result.flags)
    lit = [flag for flag in period.flags if not flag.is_in_backlog]
    backlog = len({(flag.code, flag.subject, flag.team_id) for flag in period.flags if flag.is_in_backlog})
    found, reasons = lit + period.acknowledged, PLAIN_REASONS if is_plain else {}
    if result.crash:
        parts = [f"the check crashed ({result.crash})"]
    elif result.skipped:
        parts = [reasons.get(result.skipped, result.skipped)]
    elif result.caution and not found:
        parts = [reasons.get(result.caution, result.caution)]
        if unanswered := result.counts.get("unanswered"):
            parts.append(f"{count(unanswered, 'question')} went unanswered")
    else:
        tally = Tally(found, show_new=show_new, has_backlog=bool(backlog), is_plain=is_plain)
        parts = [CHECKS[check].summarise(result, tally)]
    if period.acknowledged:
        parts.append(f"{len(period.acknowledged):,} acknowledged")
    if period.earlier:
        parts.append(f"{len(period.earlier):,} still open from earlier")
    if backlog:
        parts.append(f"{backlog:,} in the backlog")
    if period.no_longer_checked:
        parts.append(f"{count(period.no_longer_checked, 'finding')} no longer checked")
    title = "" if is_plain else f"{CHECKS[check].title}: "
    text = title + "; ".join([*parts, *result.pending, *result.limits])
    light = light_of(result, {flag.code for flag in lit + period.earlier})
    return {"check": check, "light": light, "text": one_line(text, 400)}


def light_of(result: Result, open_codes: Collection[str]) -> str:
    if result.crash or any(KINDS[code].is_red for code in open_codes):
        return "red"
    if open_codes:
        return "amber"
    if result.skipped:
        return "grey"
    # A test whose finding is muted still hasn't passed.
    has_unpassed_tests = result.counts.get("passed", 0) < result.counts.get("tests", 0)
    is_partial = result.limits or result.pending or result.counts.get("unlisted")
    return "amber" if result.caution or is_partial or has_unpassed_tests else "green"


def as_text(lines: list[Line]) -> list[str]:
    return [f"{LAMPS[line['light']]} {line['text']}" for line in lines]


def without_controls(text: str) -> str:
    """So that a file's name or a link can't move a terminal's cursor, or fake a line."""
    return _CONTROLS.sub("?", text)
