"""Keeps each test's replies from night to night."""

from audit.checks.behaviour.check import BehaviourResult
from audit.checks.behaviour.written import follow_test
from audit.context import Audit
from audit.fixes.watching import reopen_failed
from audit.fixes.wordings import record_night
from audit.models import BehaviourTest, Run, TestResult, WrittenTest
from audit.models.fixes import group_id_of_test
from audit.models.written_tests import written_id_of_test


def store(audit: Audit, run: Run, result: BehaviourResult) -> None:
    """Someone may have written, changed or deleted a test in the console while the agents were being asked."""
    rows = WrittenTest.objects.filter(knowledge_base=audit.knowledge_base).select_for_update(of=["self"])
    written = {each.test_path: each for each in rows.select_related("agent")}
    record_tests(audit, run, result)
    for path, each in written.items():
        follow_test(each, has_run=result.changed_at.get(path) == each.changed_at)
    deleted = [path for path in result.teams if written_id_of_test(path) and path not in written]
    BehaviourTest.objects.filter(knowledge_base=audit.knowledge_base, path__in=deleted).delete()
    for path, (check_key, asked) in result.asked.items():
        record_night(group_id_of_test(path), check_key, asked)
    reopen_failed(audit, result.rows)


def record_tests(audit: Audit, run: Run, result: BehaviourResult) -> None:
    tests = BehaviourTest.objects.filter(knowledge_base=audit.knowledge_base)
    tests.update(is_present=False)
    for row in result.rows:
        agent = row.get("agent", "")
        about = {"name": row["name"], "agent": agent, "question": row.get("question", ""), "rule": row.get("rule", "")}
        latest = {**about, "team_id": result.teams[row["path"]], "outcome": row["outcome"], "is_present": True}
        latest["wordings"] = row.get("wordings", {})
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
