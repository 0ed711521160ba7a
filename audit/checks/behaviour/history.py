from typing import Any

from audit.context import Audit
from audit.models import BehaviourTest, Run, TestResult


def record_tests(audit: Audit, run: Run, rows: list[dict[str, Any]]) -> None:
    tests = BehaviourTest.objects.filter(knowledge_base=audit.knowledge_base)
    tests.update(is_present=False)
    for row in rows:
        agent = row.get("agent", "")
        about = {"name": row["name"], "agent": agent, "question": row.get("question", ""), "rule": row.get("rule", "")}
        latest = {**about, "team_id": audit.test_teams[row["path"]], "outcome": row["outcome"], "is_present": True}
        test, _ = tests.update_or_create(knowledge_base=audit.knowledge_base, path=row["path"], defaults=latest)
        answered = [each for each in row["runs"] if not each["error"]]
        TestResult.objects.create(
            test=test,
            run=run,
            outcome=row["outcome"],
            error=row["error"] or "",
            replies=row["runs"],
            answered=len(answered),
            failed=sum(not each["passed"] for each in answered),
        )
