from collections.abc import Iterator
from functools import partial
from pathlib import PurePosixPath

from audit.checks.base import Check, Settled
from audit.checks.behaviour.asking import ask_all
from audit.checks.behaviour.check import Behaviour, BehaviourResult, TestCase
from audit.checks.behaviour.files import Test, read_test
from audit.checks.behaviour.written import read_written
from audit.context import Audit
from audit.fixes.watching import nightly_fixes
from audit.fixes.wordings import wordings_of
from audit.models import Fix, WrittenTest
from kebivo.lib.errors import Refusal
from kebivo.lib.text import one_line
from kebivo.lib.validation import nearest
from kebivo.nlp.detectors.personal_data import masked
from knowledge.paths import is_under


def prepare(audit: Audit) -> Check:
    if not audit.knowledge_base.pk:
        return Settled(BehaviourResult(skipped="no agents set up"))
    written = WrittenTest.objects.filter(knowledge_base=audit.knowledge_base).select_related("agent")
    cases = [
        *_cases_in_files(audit),
        *(_case_of_written(audit, each) for each in written.order_by("name", "pk")),
        *(_case_of_fix(audit, fix) for fix in nightly_fixes(audit)),
    ]
    audit.test_teams |= {case.path: case.team_id for case in cases}
    return Behaviour(cases, partial(ask_all, audit))


def _cases_in_files(audit: Audit) -> Iterator[TestCase]:
    for path in sorted(audit.index.listing.watched):
        if not is_under(path, audit.knowledge_base.tests):
            continue
        test, problem = None, ""
        try:
            test = read_test(audit.index.source, path)
        except Refusal as refusal:
            problem = f"The test's file is not valid. {refusal}"
        if test and test.agent not in audit.agents:
            problem = f"No agent called {test.agent!r} is set up.{nearest(test.agent, audit.agents)}"
        if test or problem:
            team_id, name = audit.roster.team_of(test.agent if test else ""), PurePosixPath(path).stem
            yield TestCase(path=path, name=name, shown_at=path, team_id=team_id, test=test, problem=problem)


def _case_of_written(audit: Audit, written: WrittenTest) -> TestCase:
    case = partial(
        TestCase,
        path=written.test_path,
        name=written.name,
        shown_at=None,
        team_id=written.team_id,
        changed_at=written.changed_at,
    )
    try:
        test = read_written(written)
    except Refusal as refusal:
        return case(problem=str(refusal))
    if test.agent not in audit.agents:
        return case(problem="Its agent was added or renamed while the audit ran.")
    return case(test=test)


def _case_of_fix(audit: Audit, fix: Fix) -> TestCase:
    question = fix.group.question
    case = partial(TestCase, path=fix.test_path, name=f"“{one_line(masked(question), 80)}”")
    gaps_team = fix.owning_team_id()
    if not (fix.agent and fix.agent.name in audit.agents):
        team_id = gaps_team or audit.roster.default_team_id
        return case(shown_at=None, team_id=team_id, problem="Its agent has been removed.")
    team_id = gaps_team or audit.roster.team_of(fix.agent.name)
    if not (wordings := wordings_of(fix)):
        return case(shown_at=None, team_id=team_id, problem="Its question has been erased.")
    test = Test(rule=fix.note_path, agent=fix.agent.name, question=question, must_contain=fix.must_contain)
    return case(shown_at=fix.note_path or None, team_id=team_id, test=test, wordings=wordings, check_key=fix.check_key)
