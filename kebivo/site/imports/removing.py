"""Takes away what one upload added, across the apps. Each batch commits by itself, and it is safe to repeat."""

from django.db import transaction

from audit.erasure import forget_groups
from audit.models import CountedQuestion
from audit.quality.removing import audited_conversations, remove_counts
from feedback.gaps.models import Report, StoredGapCounts
from feedback.gaps.removing import remove_reports
from kebivo.lib.text import count
from kebivo.site.models import Import

BATCH = 100
"""In gaps."""


def remove_upload(upload: Import) -> None:
    own = Report.objects.filter(project=upload.project_id, upload=upload.pk)
    unwanted = own.exclude(conversation_id__in=audited_conversations(upload.pk))
    gaps = list(own.values_list("group", flat=True).distinct())
    for start in range(0, len(gaps), BATCH):
        with transaction.atomic():
            reports = unwanted.filter(group__in=gaps[start : start + BATCH])
            forget_groups(remove_reports(upload.project_id, reports, since=upload.created_at))
    remove_counts(upload.pk)
    StoredGapCounts.objects.all().delete()

    kept = []
    if number := own.values("group").distinct().count():
        kept.append(f"Its questions in {count(number, 'gap')} that someone worked on, or that the agent also met.")
    if number := CountedQuestion.objects.filter(upload=upload.pk).count():
        kept.append(f"{count(number, 'question')} in Progress, marked in a spot check or also in the agent's own logs.")
    Import.objects.filter(pk=upload.pk).update(state=Import.State.REMOVED, outcome={"kept": kept})
