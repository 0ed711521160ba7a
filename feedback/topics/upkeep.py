"""Keeps topics true to their gaps when those are merged, split, moved or erased. Nothing here needs a model.

The risk is a name that outlives its question, or stays with a team that the question has left. So the words go at
once, and the worker finds better ones later. Everywhere, gaps are locked before their topics.
"""

from collections.abc import Iterable
from uuid import UUID

from django.db.models import Exists, OuterRef, Q

from feedback.gaps.models import GapGroup
from feedback.topics.models import UNNAMED, Renaming, TeamName, Topic
from feedback.topics.names import name_among
from feedback.topics.phrases import plain_subject
from kebivo.core.blanking import REMOVED
from kebivo.core.bulk import update_rows

SMALL = 30


def mark_changed(*topic_ids: UUID | None) -> None:
    """After a change to which gaps they hold, or to what those ask."""
    if changed := {pk for pk in topic_ids if pk}:
        name = name_among(GapGroup.objects.all())
        Topic.objects.filter(pk__in=changed).update(name=name, is_name_due=True, model="", vector=b"", size=0)


def mark_reworded(*topic_ids: UUID | None) -> None:
    """After their gaps have gained wordings, which would hardly move a large topic."""
    Topic.objects.filter(pk__in={pk for pk in topic_ids if pk}, size__lt=SMALL).update(model="")


def reset_subject(gap: GapGroup) -> None:
    """The caller saves it."""
    gap.subject, gap.subject_fit = ("", -1) if gap.question == REMOVED else (plain_subject(gap.question), 0)


def forget_questions(gap_ids: Iterable[UUID]) -> None:
    """After erasure or retention. A name that a person gave goes with the last question that it stood for."""
    gaps = list(GapGroup.objects.filter(pk__in=gap_ids).only("question", "topic", "project"))
    for gap in gaps:
        reset_subject(gap)
    update_rows(gaps, ["subject", "subject_fit"])
    mark_changed(*(gap.topic_id for gap in gaps))
    left = GapGroup.objects.filter(topic=OuterRef("pk"), merged_into=None).exclude(question=REMOVED)
    emptied = Topic.objects.filter(~Exists(left), is_kept=True, project__in={gap.project_id for gap in gaps})
    of_team = GapGroup.objects.filter(topic=OuterRef("topic"), teams=OuterRef("team"), merged_into=None)
    has_none = ~Exists(of_team.exclude(question=REMOVED))
    outlived = Q(has_none, team__isnull=False, topic__in={gap.topic_id for gap in gaps} - {None})
    for model in (Renaming, TeamName):
        model.objects.filter(outlived | Q(topic__in=emptied)).delete()
    emptied.update(name=UNNAMED, is_named_by_hand=False)
