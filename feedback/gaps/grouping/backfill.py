"""Gives vectors to the wordings that came while there was no model, or another one."""

from collections.abc import Callable
from typing import NamedTuple

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from feedback.gaps.grouping.question_model import QuestionModel, question_model, question_model_name
from feedback.gaps.grouping.renewing import BATCH_SIZE, VECTORS, outdated, renew_some, renew_some_for_search
from feedback.gaps.locking import lock_project
from feedback.gaps.merging import merge_groups
from feedback.gaps.models import UNFINISHED, Fingerprint, GapGroup, GroupChange, Routing
from feedback.gaps.rerouting import route_put_off
from kebivo.core.bulk import update_rows
from kebivo.core.models import Project


class Behind(NamedTuple):
    work: Callable[[Project, QuerySet[Fingerprint], QuestionModel], None]
    project: Project
    wordings: QuerySet[Fingerprint]


def behind() -> Behind | None:
    """Another model's vectors come first, so that a wording which has waited is compared with all the others."""
    if not (wanted := question_model_name()):
        return None
    for project in Project.objects.filter(grouping=Project.Grouping.SIMILAR):
        if (wordings := outdated(project, wanted)) is not None:
            return Behind(renew_some, project, wordings)
        if (waiting := Fingerprint.objects.filter(project=project, model="")).exists():
            return Behind(_compare_some, project, waiting)
        if (wordings := outdated(project, settings.EMBEDDING_MODEL, column="search_model")) is not None:
            return Behind(renew_some_for_search, project, wordings)
    return None


def catch_up() -> None:
    # The model comes first: what is behind depends on which one could be loaded.
    if (model := question_model()) and (due := behind()):
        due.work(due.project, due.wordings, model)


def _compare_some(project: Project, waiting: QuerySet[Fingerprint], model: QuestionModel) -> None:
    """Only a group that was never compared, and that nobody has touched, is merged into another."""
    from feedback.gaps.grouping.matching import Matcher

    if not (found := list(waiting.order_by("serial", "pk")[:BATCH_SIZE])):
        return
    # First, so that a rewording has the owner that it will keep when it is weighed for a merge.
    route_put_off(project, model.for_search, only={each.group_id for each in found})
    matcher = Matcher(project.pk, model, {each.digest: each.question for each in found})
    with transaction.atomic():
        lock_project(project.pk)
        wordings = list(waiting.filter(pk__in=[each.pk for each in found]).order_by("serial", "pk"))
        own = {each.group_id for each in wordings}
        groups = GapGroup.objects.filter(pk__in=matcher.read_candidates() | own, status__in=UNFINISHED).in_bulk()
        arrival = (GroupChange.Kind.OPENED, GroupChange.Kind.ROUTED)
        changes = GroupChange.objects.filter(group=OuterRef("pk")).exclude(kind__in=arrival, actor=None)
        untouched = set(GapGroup.objects.filter(~Exists(changes), pk__in=own).values_list("pk", flat=True))
        for each in wordings:
            may_move = each.is_lead and each.group_id in untouched and each.group_id in groups
            joins = matcher.group_for(each.digest, each.question, groups.keys() - {each.group_id}) if may_move else None
            if joins and not _would_spread(groups[each.group_id], groups[joins]):
                merge_groups(groups.pop(each.group_id), into=groups[joins], by=None)
                untouched.discard(joins)
                each.group_id, each.is_lead = joins, False
            matcher.place(each)
        update_rows(wordings, VECTORS)
        matcher.save_likenesses()


def _would_spread(group: GapGroup, into: GapGroup) -> bool:
    """Routing by note gives a gap one team. Two that it has sent different ways are for a person to merge."""
    if group.is_routed or not Routing.objects.filter(wording__group__in=[group, into], by_note=True).exists():
        return False
    return not set(group.team_ids()) <= into.routed_team_ids()
