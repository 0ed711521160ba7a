"""The five lines, one for each check."""

from typing import TypedDict

from audit.checks.table import CHECKS
from audit.findings.kinds import KINDS, LAMPS
from audit.reporting.summaries import Tally
from audit.results import Result
from kebivo.lib.text import one_line

LEFT_OUT = Result(skipped="left out of this run")


class Line(TypedDict):
    check: str
    light: str
    text: str


def line_for(check: str, result: Result, *, show_new: bool) -> Line:
    if result.crash:
        text = f"the check crashed ({result.crash})"
    elif result.skipped:
        text = result.skipped
    elif result.caution and not result.flags:
        text = result.caution
    else:
        text = CHECKS[check].summarise(result, Tally(result.flags, show_new=show_new))
    return {"check": check, "light": _light(result), "text": one_line(f"{CHECKS[check].title}: {text}", 400)}


def _light(result: Result) -> str:
    if result.crash:
        return "red"
    if result.skipped:
        return "grey"
    if any(KINDS[flag.code].is_red for flag in result.flags):
        return "red"
    # A test whose finding is muted still hasn't passed.
    has_unpassed_tests = result.counts.get("passed", 0) < result.counts.get("tests", 0)
    return "amber" if result.flags or result.caution or has_unpassed_tests else "green"


def as_text(lines: list[Line]) -> list[str]:
    return [f"{LAMPS[line['light']]} {line['text']}" for line in lines]
