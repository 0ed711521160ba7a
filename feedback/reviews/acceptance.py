"""Decides whether a correction may be accepted. Every way of accepting one asks `assess`, under the rejection's lock.

A correction may be accepted only if it is this gate's output, differs from every rejected text and passes today's
evals. No model may be called inside a transaction, so `ask_judges` stores their verdicts on the run beforehand, and
a judge with no verdict there has not passed.
"""

import hashlib
import json
from typing import Any, NamedTuple

from feedback.evals.checks import JUDGE, run_check
from feedback.evals.evaluation import live_evals
from feedback.reviews import comparing, transitions
from feedback.reviews.chains import rejected_outputs
from feedback.reviews.models import Eval, PipelineRun, Rejection
from kebivo.core.blanking import REMOVED

FAILS, UNCHECKED = "fails", "could not be checked by"


class Assessment(NamedTuple):
    fault: str = ""
    """Why nobody may accept it."""
    doubt: str = ""
    """What a person must see for themselves."""
    needs_person: bool = True


def assess(rejection: Rejection, run: PipelineRun, *, skip_unasked_judges: bool = False) -> Assessment:
    """Only a page, which accepts nothing, may skip a judge."""
    if fault := _disqualified(rejection, run) or _failed_evals(rejection, run, skip_unasked_judges):
        return Assessment(fault=fault)
    return Assessment(doubt=doubt_about(rejection, run), needs_person=not may_go_unseen(rejection, run))


def may_go_unseen(rejection: Rejection, run: PipelineRun) -> bool:
    return rejection.handler == transitions.AI and not run.is_by_hand and not doubt_about(rejection, run)


def ask_judges(rejection: Rejection, run: PipelineRun) -> None:
    """Outside any transaction. Each judge is asked until it has answered once."""
    judges = live_evals(rejection.pipeline, node_id=rejection.producing_node_id).filter(eval_type=JUDGE)
    unasked = [judge for judge in judges if _verdict_of(judge, run)[0] is None]
    output = _output_to_check(rejection, run)
    if not (unasked and output) or _disqualified(rejection, run):
        return
    for judge in unasked:
        run.verdicts[_key(judge)] = run_check(JUDGE, judge.config, output)
    PipelineRun.objects.filter(pk=run.pk).exclude(error=REMOVED).update(verdicts=run.verdicts)


def doubt_about(rejection: Rejection, run: PipelineRun) -> str:
    if run.doubt or run.status != PipelineRun.Status.INTERRUPTED:
        return run.doubt
    if not run.output:
        return f"The correction paused without showing an output. Look at its thread, {run.thread_id}."
    rejected, held = rejection.rejected_output, run.held_output or {}
    if run.output.keys() & rejected.keys():
        return ""
    if comparing.shows_the_same_fields(run.output, held=held, rejected=rejected, given=run.input):
        return ""
    return "What the correction shows doesn't have the parts that the rejected output had, so it may be something else."


def _disqualified(rejection: Rejection, run: PipelineRun) -> str:
    if REMOVED in (run.error, rejection.rejection_reason):
        return "Its text has been removed."
    if run.is_live:
        return "The correction is still running."
    if run.error:
        return run.error
    if run.rejections.exists():
        return "The correction has been rejected."
    output = {**(run.held_output or {}), **_output_to_check(rejection, run)}
    if any(comparing.repeats(output, rejected) for rejected in rejected_outputs(rejection)):
        return "The correction repeats the rejected output."
    return ""


def _output_to_check(rejection: Rejection, run: PipelineRun) -> dict[str, Any]:
    return comparing.unwrapped(run.output or {}, held=run.held_output or {}, rejected=rejection.rejected_output)


def _failed_evals(rejection: Rejection, run: PipelineRun, skip_unasked_judges: bool) -> str:
    output, causes = _output_to_check(rejection, run), []
    for each in live_evals(rejection.pipeline, node_id=rejection.producing_node_id):
        if not output:
            passed, detail = None, "There is no output to check."
        elif each.eval_type == JUDGE:
            passed, detail = _verdict_of(each, run)
            if passed is None and skip_unasked_judges:
                continue
        else:
            passed, detail = run_check(each.eval_type, each.config, output)
        if not passed:
            verdict = FAILS if passed is False else UNCHECKED
            causes.append(f"The correction {verdict} the eval {each.name}: {detail}")
    return " ".join(causes)


def in_owners_words(fault: str) -> str:
    """The console says "check" where the API says "eval". A fault is stored whole, and its detail may quote people."""
    for verdict in (FAILS, UNCHECKED):
        fault = fault.replace(f"The correction {verdict} the eval ", f"The correction {verdict} the check ")
    return fault


def _key(judge: Eval) -> str:
    return hashlib.sha256(json.dumps(judge.config, sort_keys=True).encode()).hexdigest()


def _verdict_of(judge: Eval, run: PipelineRun) -> tuple[bool | None, str]:
    passed, detail = run.verdicts.get(_key(judge), (None, "Its judge hasn't been asked yet."))
    return passed, detail
