"""A nightly check used to ask one wording. Where that has passed, its failure goes on reopening the gap."""

from typing import Any

from django.db import migrations

from audit.models.fixes import check_key, wording_key


def keep_what_was_proved(apps: Any, schema_editor: Any) -> None:
    database = schema_editor.connection.alias
    fixes, results, tried = (
        apps.get_model("audit", name).objects.using(database) for name in ("Fix", "TestResult", "TriedWording")
    )
    for fix in fixes.select_related("group"):
        own = results.filter(test__knowledge_base=fix.knowledge_base_id, test__path=f"gap:{fix.group_id}")
        if fix.recorded_at:
            own = own.filter(run__finished_at__gte=fix.recorded_at)
        if outcomes := list(own.exclude(outcome="error").order_by("pk").values_list("outcome", flat=True)):
            failed = "failing" if "passed" in outcomes else "unproved"
            tried.create(
                group_id=fix.group_id,
                check_key=check_key(fix.agent_id, fix.must_contain),
                wording_key=wording_key(fix.group.question),
                turn=1,
                state="passing" if outcomes[-1] == "passed" else failed,
            )


class Migration(migrations.Migration):
    dependencies = [("audit", "0016_edits_and_wordings")]

    operations = [migrations.RunPython(keep_what_was_proved, migrations.RunPython.noop)]
