"""Whether the agent answers a gap by now, or its note has changed or gone. Nothing else decides that."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from django.db.models import Count, Max, Q
from django.utils import timezone

from audit.fixes.edits import states
from audit.fixes.edits.offers import state_of
from audit.models import Fix, NoteEdit, Recheck, TestResult
from audit.models.edits import KEPT_FOR
from feedback.gaps.deleted_notes import lost_notes
from feedback.gaps.models import Cause, GapGroup
from knowledge.models import KnowledgeBase, Note

MISSES = (states.OUTDATED, states.SAME, states.DECLINED, states.ASKED_BACK)
Results = Sequence[TestResult | None]
"""The latest of each of a gap's nightly checks."""


class Mending(NamedTuple):
    is_answered: bool = False
    is_edited: bool = False
    """The closest note has changed, and the agent hasn't missed it since."""
    failed_at: datetime | None = None
    """Of a nightly check."""
    has_lost_its_note: bool = False

    def has_failed_since(self, moment: datetime | None) -> bool:
        return bool(moment and self.failed_at and self.failed_at > moment)


def mendings_of(
    closest: Mapping[GapGroup, Note | None], results: Mapping[UUID, Results] | None = None
) -> dict[GapGroup, Mending]:
    """Of some gaps, each with its closest note. A page passes the `results` that it has loaded."""
    ids = {group.pk for group in closest}
    results = _results_of(ids) if results is None else results
    rechecks = defaultdict(list)
    for row in Recheck.objects.recent().filter(group__in=ids, stage=Recheck.Stage.DONE).select_related("group"):
        rechecks[row.group_id].append(row)
    edits = NoteEdit.objects.filter(path__in={note.path if note else "" for note in closest.values()})
    edited_at = {(edit.knowledge_base_id, edit.path): _time_of(edit) for edit in edits}
    lost = lost_notes(ids)
    return {
        group: _mending(
            group,
            results.get(group.pk, ()),
            rechecks[group.pk],
            edited_at.get((note.knowledge_base_id, note.path)) if note else None,
        )._replace(has_lost_its_note=group.pk in lost)
        for group, note in closest.items()
    }


def _results_of(ids: set[UUID]) -> dict[UUID, list[TestResult | None]]:
    results = defaultdict(list)
    for fix in Fix.objects.filter(Q(group__in=ids) | Q(group__merged_into__isnull=False), is_nightly=True):
        if (pk := fix.group.survivor.pk) in ids:
            results[pk].append(latest_result(fix))
    return results


def latest_result(fix: Fix) -> TestResult | None:
    """Of the check as it is now."""
    results = TestResult.objects.filter(test__knowledge_base=fix.knowledge_base_id, test__path=fix.test_path)
    if fix.recorded_at:
        results = results.filter(run__finished_at__gte=fix.recorded_at)
    return results.select_related("run", "test").defer("replies", "run__results").order_by("pk").last()


def _time_of(edit: NoteEdit) -> datetime | None:
    """One that waits for the worker counts, as a gap's new verdict may come before its recheck."""
    moment = edit.changed_at if edit.earlier_text_id is None else edit.noticed_at
    return moment if moment and timezone.now() - moment < KEPT_FOR else None


def _mending(group: GapGroup, results: Results, rechecks: list[Recheck], edited_at: datetime | None) -> Mending:
    failures = [each.run.started_at for each in results if each and each.outcome == "failed"]
    mending = Mending(failed_at=max(failures, default=None))
    passed = [each and each.outcome == "passed" and each.run.started_at > group.last_seen_at for each in results]
    answered = [row for row in rechecks if state_of(row) == states.ANSWERED]
    is_answered = (
        group.status == GapGroup.Status.RESOLVED
        or (bool(passed) and all(passed))
        or any(not mending.has_failed_since(row.checked_at) for row in answered)
    )
    # By the time of the last miss, since a merge outdates a recheck although nobody has asked.
    misses = [group.last_seen_at, *failures, *(row.checked_at for row in rechecks if row.outcome in MISSES)]
    is_untried = edited_at is not None and edited_at > max(filter(None, misses))
    was_missed = hasattr(group, "work") and group.work.cause == Cause.MISSED
    is_new = not was_missed or any(row.coverage == states.COVERS for row in rechecks)
    return mending._replace(is_answered=is_answered, is_edited=is_untried and is_new)


def stamp_of_edits(knowledge_base: KnowledgeBase) -> object:
    """It changes with whatever an edit tells `mendings_of`."""
    telling = Q(outcome__in=(states.ANSWERED, *MISSES)) | Q(coverage=states.COVERS)
    rechecks = Recheck.objects.recent().filter(telling, edit__knowledge_base=knowledge_base, stage=Recheck.Stage.DONE)
    edits = NoteEdit.objects.filter(knowledge_base=knowledge_base)
    return (
        rechecks.aggregate(Count("pk"), Max("checked_at")),
        edits.aggregate(Count("earlier_text_id"), Max("changed_at")),
    )
