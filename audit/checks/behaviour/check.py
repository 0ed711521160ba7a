"""From each test's graded replies to its outcome."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice
from typing import Any, NotRequired, TypedDict

from audit.checks.base import Check
from audit.checks.behaviour import rotation
from audit.checks.behaviour.assertions import outcome_of
from audit.checks.behaviour.files import Test
from audit.checks.behaviour.rotation import Wording
from audit.checks.behaviour.wording import assertions_in_words, failure_in_words
from audit.results import Flag, Result
from kebivo.lib.text import one_line
from kebivo.nlp.detectors.personal_data import masked


class GradedReply(TypedDict):
    """One run of a test, as it is stored and printed."""

    passed: bool
    reply: str | None
    failures: list[str]
    error: str | None
    # Of a gap's nightly check: the wording that was asked, and how that stands now.
    question: NotRequired[str]
    wording: NotRequired[str]


@dataclass(frozen=True, kw_only=True)
class TestCase:
    """A test from a file or from the console, or the nightly check of a gap's fix."""

    path: str
    name: str
    shown_at: str | None
    """The file that its finding points at."""
    team_id: int | None
    test: Test | None = None
    problem: str = ""
    """Why it can't be run."""
    changed_at: datetime | None = None
    """Of a written test, which someone may change while it runs."""
    wordings: Sequence[Wording] = ()
    """Of a gap's check, which asks some of these in place of its test's question."""
    check_key: str = ""

    def to_ask(self) -> list[Test]:
        if self.problem or not self.test:
            return []
        tonight = rotation.tonights(self.wordings)
        return [self.test.model_copy(update={"question": each.question}) for each in tonight] or [self.test]


@dataclass(kw_only=True)
class BehaviourResult(Result):
    teams: dict[str, int | None] = field(default_factory=dict)
    assertions: dict[str, list[str]] = field(default_factory=dict)
    changed_at: dict[str, datetime | None] = field(default_factory=dict)
    asked: dict[str, tuple[str, list[Wording]]] = field(default_factory=dict)
    """All by each test's path. The last has a gap's check's key, and the wordings that it asked."""


@dataclass(frozen=True)
class Behaviour(Check):
    cases: Sequence[TestCase]
    ask: Callable[[Sequence[Test]], list[list[GradedReply]]]
    """Gives the replies to each test."""

    def result(self) -> BehaviourResult:
        if not self.cases:
            return BehaviourResult(skipped="none set up", closes_findings=True)
        tests = [case.to_ask() for case in self.cases]
        replies = iter(self.ask([test for its in tests for test in its]))
        result = BehaviourResult(teams={case.path: case.team_id for case in self.cases})
        result.changed_at = {case.path: case.changed_at for case in self.cases}
        for case, its in zip(self.cases, tests, strict=True):
            row = _row_of(case, list(islice(replies, len(its))), result)
            result.rows.append(row)
            _raise_flags(case, row, result)
            result.assertions[case.path] = list(map(masked, assertions_in_words(case.test))) if case.test else []
        result.counts = {"tests": len(self.cases), "passed": sum(row["outcome"] == "passed" for row in result.rows)}
        wordings = sum((Counter(row.get("wordings", {})) for row in result.rows), Counter[str]())
        result.counts |= {f"wordings_{state}": number for state, number in wordings.items()}
        return result


def _outcome(runs: list[GradedReply], test: Test) -> str:
    return outcome_of([None if each["error"] else each["passed"] for each in runs], test.threshold)


def _about(test: Test | None) -> dict[str, str]:
    return {"agent": test.agent, "question": masked(test.question), "rule": test.rule} if test else {}


def _row_of(case: TestCase, replies: list[list[GradedReply]], result: BehaviourResult) -> dict[str, Any]:
    runs = [run for its in replies for run in its]
    cause = case.problem or next((each["error"] for each in runs if each["error"]), "")
    row: dict[str, Any] = {"name": case.name, "outcome": "error", "runs": runs, "path": case.path}
    row |= {"error": cause or None, **_about(case.test)}
    if not (case.test and runs):
        return row
    if not case.wordings:
        return row | {"outcome": _outcome(runs, case.test)}
    turn, asked, outcomes = max(each.turn for each in case.wordings) + 1, {}, {}
    for wording, its in zip(rotation.tonights(case.wordings), replies, strict=True):
        outcomes[wording.key] = _outcome(its, case.test)
        asked[wording.key] = now = wording.after(outcomes[wording.key])._replace(turn=turn)
        for run in its:
            run["question"], run["wording"] = masked(now.question), now.state
    result.asked[case.path] = (case.check_key, list(asked.values()))
    wordings = [asked.get(each.key, each) for each in case.wordings]
    return row | {"outcome": rotation.outcome_of_night(wordings, outcomes), "wordings": rotation.tally_of(wordings)}


def failing_runs(runs: list[GradedReply]) -> list[GradedReply]:
    """Of a test that failed. A gap's check fails only by its wordings that once passed."""
    return [run for run in runs if run.get("wording", rotation.FAILING) == rotation.FAILING]


def _raise_flags(case: TestCase, row: dict[str, Any], result: Result) -> None:
    outcome, wordings = row["outcome"], row.get("wordings", {})
    runs = failing_runs(row["runs"]) if outcome == "failed" else row["runs"]

    def flag(code: str, message: str = "") -> Flag:
        return Flag(
            code=code,
            subject=case.path,
            message=one_line(message, 500),
            path=case.shown_at,
            agent=case.test.agent if case.test else None,
            team_id=case.team_id,
            details={**_about(case.test), "runs": runs, "test": case.path},
        )

    if outcome == "error":
        result.flags.append(flag("behaviour_error", f"The test {case.name} could not be run. {row['error']}"))
        result.undecided += [flag("behaviour_failed"), flag("fix_unproved")]
        return
    result.passed.append(flag("behaviour_error"))
    unproved = flag("fix_unproved", f"The fix of {case.name} is {rotation.in_words(wordings)}.")
    if outcome == "failed":
        first = next(each["failures"][0] for each in runs if each["failures"])
        score = f"{sum(each['passed'] for each in runs)} of {len(runs)} replies passed"
        message = f"The test {case.name} failed: {score}. {failure_in_words(first)}"
        result.flags.append(flag("behaviour_failed", message))
        (result.flags if wordings.get(rotation.UNPROVED) else result.passed).append(unproved)
    elif outcome == "passed":
        result.passed += [flag("behaviour_failed"), flag("fix_unproved")]
    else:
        result.flags.append(unproved)
        if wordings[rotation.PASSING] and not wordings[rotation.FAILING]:
            result.passed.append(flag("behaviour_failed"))
