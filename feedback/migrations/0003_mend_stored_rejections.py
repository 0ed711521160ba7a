"""Fills the new fields of corrections, and mends what rejections say of evals and acceptance.

It stands alone because PostgreSQL can't alter a table whose rows were changed in the same transaction.
"""

from typing import Any

from django.db import migrations
from django.db.models import Q

NEVER_STARTED = ("The LangGraph Server could not be used.", "The worker has no graph called", "The pipeline has no")


def mend(apps: Any, schema_editor: Any) -> None:
    alias = schema_editor.connection.alias
    rejections = apps.get_model("feedback", "Rejection").objects.using(alias)
    runs = apps.get_model("feedback", "PipelineRun").objects.using(alias)

    rejections.filter(correction_accepted=True).exclude(status="resolved").update(correction_accepted=False)
    runs.filter(pk__in=rejections.filter(needs_human_review=True).values("correction_run")).update(awaits_review=True)
    for cause in NEVER_STARTED:
        runs.filter(status="failed", error__startswith=cause).update(has_run=False)
    for run in runs.exclude(due_at=None):
        start = run.corrects.history.filter(what="Correction started").order_by("at", "id").last()
        runs.filter(pk=run.pk).update(is_by_hand=bool(start and start.actor))

    live = apps.get_model("feedback", "Eval").objects.using(alias).filter(is_active=True)
    live_ids = {str(pk) for pk in live.values_list("pk", flat=True)}
    caught = rejections.filter(eval_gap=False).values_list("pk", "eval_results")
    for pk in [pk for pk, results in caught.iterator() if any(each["id"] not in live_ids for each in results)]:
        rejections.filter(pk=pk).update(eval_gap=None, eval_results=[])
    rejections.filter(~Q(rejection_reason="(text removed)"), eval_gap=None).update(needs_detection=True)


class Migration(migrations.Migration):
    dependencies = [("feedback", "0002_checked_corrections")]

    operations = [migrations.RunPython(mend, migrations.RunPython.noop)]
