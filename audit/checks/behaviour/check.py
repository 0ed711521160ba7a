"""Puts each test's question to the real agent several times."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import Any

from django.conf import settings

from audit.checks.behaviour.assertions import failures, outcome_of
from audit.checks.behaviour.files import ENDINGS, Test, read_test
from audit.context import Audit
from audit.fixes.watching import nightly_fixes
from audit.models import Fix
from audit.results import Flag, Result
from kebivo.core.agents.asking import as_kept, ask_agent
from kebivo.core.agents.endpoints.base import NoAnswer
from kebivo.core.agents.probes import probing
from kebivo.core.llm.judge import CannotJudge, judge
from kebivo.lib.errors import Refusal
from kebivo.lib.text import one_line
from kebivo.lib.validation import nearest
from kebivo.nlp.detectors.personal_data import masked
from knowledge.sources.folder import is_under


@dataclass
class Trial:
    path: str
    test: Test | None = None
    problem: str = ""
    runs: list[dict[str, Any]] = field(default_factory=list)
    name: str = ""
    team_id: int | None = None


def run(audit: Audit) -> Result:
    if not audit.knowledge_base.pk:
        return Result(skipped="no agents set up")
    trials = [*_trials(audit), *(_trial_of_fix(audit, fix) for fix in nightly_fixes(audit))]
    if not trials:
        return Result(skipped="none set up", closes_findings=True)
    asked = [
        (trial, trial.test) for trial in trials if trial.test and not trial.problem for _ in range(trial.test.runs)
    ]
    if asked:
        if any(test.must_cite for _, test in asked):
            audit.notes_named("index")  # the index is read here, and not by each thread
        longest = timedelta(seconds=sum(test.timeout for _, test in asked))
        with (
            probing([(test.agent, test.question) for _, test in asked], at_most=longest),
            ThreadPoolExecutor(settings.AGENT_CONCURRENCY) as pool,
        ):
            for done, ((trial, _), outcome) in enumerate(
                zip(asked, pool.map(lambda pair: _one_run(audit, pair[1]), asked), strict=True)
            ):
                trial.runs.append(outcome)
                audit.progress(f"asking agents, {done + 1} of {len(asked)}")
    result = Result()
    for trial in trials:
        _conclude(audit, trial, result)
    result.counts = {"tests": len(trials), "passed": sum(row["outcome"] == "passed" for row in result.rows)}
    return result


def _trials(audit: Audit) -> list[Trial]:
    listing, trials = audit.index.listing, []
    for path in sorted(listing.watched):
        if path.lower().endswith(ENDINGS) and is_under(path, audit.knowledge_base.tests):
            try:
                if test := read_test(Path(listing.on_disk(path))):
                    unknown = f"No agent called {test.agent!r} is set up.{nearest(test.agent, audit.agents)}"
                    trials.append(Trial(path, test, "" if test.agent in audit.agents else unknown))
            except Refusal as refusal:
                trials.append(Trial(path, problem=f"The test's file is not valid. {refusal}"))
    return trials


def _trial_of_fix(audit: Audit, fix: Fix) -> Trial:
    group = fix.group
    trial = Trial(fix.test_path, name=f"“{one_line(masked(group.question), 80)}”")
    trial.team_id = next((team.pk for team in group.survivor.teams.all()), None)
    if fix.agent and fix.agent.name in audit.agents:
        trial.test = Test(
            rule=fix.note_path, agent=fix.agent.name, question=group.question, must_contain=fix.must_contain
        )
    else:
        trial.problem = "Its agent has been removed."
    return trial


def _one_run(audit: Audit, test: Test) -> dict[str, Any]:
    try:
        reply = ask_agent(audit.agents[test.agent], test.question, timeout=test.timeout)
    except NoAnswer as error:
        return {"passed": False, "reply": None, "failures": [], "error": str(error)}
    failed, cause = list(failures(test, reply, audit.notes_named)), None
    if test.judge and not failed:
        try:
            is_met, reason = judge(test.judge, f"Question: {test.question}\n\nReply: {reply}")
            failed += [] if is_met else [f"judge: {reason}"]
        except CannotJudge as error:
            cause = str(error)
    shown = as_kept(reply)
    return {"passed": not (failed or cause), "reply": shown, "failures": list(map(masked, failed)), "error": cause}


def _conclude(audit: Audit, trial: Trial, result: Result) -> None:
    test, name = trial.test, trial.name or Path(trial.path).stem
    verdicts = [None if each["error"] else each["passed"] for each in trial.runs]
    outcome = outcome_of(verdicts, test.threshold) if test and not trial.problem else "error"
    cause = trial.problem or next((each["error"] for each in trial.runs if each["error"]), "")
    about = {"agent": test.agent, "question": masked(test.question), "rule": test.rule} if test else {}
    result.rows.append(
        {"name": name, "outcome": outcome, "runs": trial.runs, "path": trial.path, "error": cause or None, **about}
    )
    place: dict[str, Any] = {
        "subject": trial.path,
        "path": trial.path,
        "agent": test and test.agent,
        "details": {**about, "runs": trial.runs, "test": trial.path},
    }
    place["team_id"] = audit.test_teams[trial.path] = trial.team_id or audit.team_of(test.agent if test else "")
    if trial.name:
        place["path"] = (test and test.rule) or None
    if outcome == "failed":
        first = next(each["failures"][0] for each in trial.runs if each["failures"])
        message = f"The test {name} failed: {verdicts.count(True)} of {len(verdicts)} replies passed. {first}."
        result.flags.append(Flag(code="behaviour_failed", message=one_line(message, 500), **place))
    elif outcome == "error":
        result.flags.append(
            Flag(code="behaviour_error", message=one_line(f"The test {name} could not be run. {cause}", 500), **place)
        )
        result.undecided.append(Flag(code="behaviour_failed", message="", **place))
