"""Gives a report that was imported before what a later import knows of it. No stored value is replaced."""

from collections import Counter
from collections.abc import Mapping
from uuid import UUID

from django.db import transaction

from feedback.gaps.locking import lock_project
from feedback.gaps.models import GroupTag, Report
from feedback.gaps.transfer.repeats import NUMBERS, TEXTS
from kebivo.core.blanking import REMOVED
from kebivo.core.models import Project

FILLED = (*TEXTS, *NUMBERS, "metadata")


@transaction.atomic
def fill_in(project: Project, rows: Mapping[UUID, Report]) -> Counter[str]:
    """`rows` has each stored report's row in the new file. Returns, for each field, how many reports gained it."""
    lock_project(project.pk)
    gained: Counter[str] = Counter()
    for stored in project.reports.select_for_update().filter(pk__in=rows).exclude(question=REMOVED):
        row = rows[stored.pk]
        values = {name: getattr(row, name) for name in FILLED if getattr(row, name) and not getattr(stored, name)}
        if tags := [tag for tag in row.tags if tag not in stored.tags]:
            values["tags"] = [*stored.tags, *tags]
            assert stored.group_id is not None  # an import groups its reports as it stores them
            GroupTag.objects.bulk_create(
                [GroupTag(group_id=stored.group_id, name=tag) for tag in tags], ignore_conflicts=True
            )
        if values:
            Report.objects.filter(pk=stored.pk).update(**values)
            gained.update(values.keys())
    return gained
