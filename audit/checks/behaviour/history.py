"""Keeps each test's replies from night to night."""

from audit.checks.behaviour.check import BehaviourResult
from audit.context import Audit
from audit.fixes.watching import reopen_failed
from audit.models import BehaviourTest, Run, TestResult


def store(audit: Audit, run: Run, result: BehaviourResult) -> None:
    record_tests(audit, run, result)
    reopen_failed(audit, result.rows)


def record_tests(audit: Audit, run: Run, result: BehaviourResult) -> None:
    tests = BehaviourTest.objects.filter(knowledge_base=audit.knowledge_base)
    tests.update(is_present=False)
    for row in result.rows:
        agent = row.get("agent", "")
        about = {"name": row["name"], "agent": agent, "question": row.get("question", ""), "rule": row.get("rule", "")}
        latest = {**about, "team_id": result.teams[row["path"]], "outcome": row["outcome"], "is_present": True}
        test, _ = tests.update_or_create(knowledge_base=audit.knowledge_base, path=row["path"], defaults=latest)
        answered = [each for each in row["runs"] if not each["error"]]
        TestResult.objects.create(
            test=test,
            run=run,
            outcome=row["outcome"],
            error=row["error"] or "",
            replies=row["runs"],
            assertions=result.assertions.get(row["path"], []),
            answered=len(answered),
            failed=sum(not each["passed"] for each in answered),
        )
