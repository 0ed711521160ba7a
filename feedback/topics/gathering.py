"""When topics have work for the worker, and in which order it is done."""

import time

from django.db.models import Q, QuerySet

from feedback.gaps.grouping.question_model import QuestionModel, question_model, question_model_name
from feedback.gaps.grouping.renewing import outdated
from feedback.gaps.grouping.reports import TURN_SECONDS, group_pending, pending_reports
from feedback.gaps.models import EventType, Fingerprint, GapGroup
from feedback.topics.models import Topic
from kebivo.core.blanking import REMOVED
from kebivo.core.models import Project

GAPS_AT_ONCE = 1_000
TOPICS_AT_ONCE = 100


def _unplaced(project: Project) -> QuerySet[GapGroup]:
    gaps = GapGroup.objects.filter(topic=None, project=project, event_type=EventType.GAP, merged_into=None)
    return gaps.exclude(question=REMOVED).order_by("pk")


def _changed(project: Project, model: str) -> QuerySet[Topic]:
    return project.topics.filter(Q(model__lt=model) | Q(model__gt=model))


def _unnamed(project: Project, model: str) -> QuerySet[Topic]:
    return project.topics.filter(model=model, is_name_due=True)


def _is_due(project: Project, model: str) -> bool:
    """Not until every wording has this model's vector, or a gap would be held against only some of the topics."""
    # With `exists`, which drops the order, SQLite would read all of the project's gaps.
    is_unplaced = _unplaced(project).values("pk").first() is not None
    if not (is_unplaced or _changed(project, model).exists() or _unnamed(project, model).exists()):
        return False
    return outdated(project, model) is None and not Fingerprint.objects.filter(project=project, model="").exists()


def projects_to_gather() -> list[Project]:
    if not (model := question_model_name()):
        return []
    return [each for each in Project.objects.filter(grouping=Project.Grouping.SIMILAR) if _is_due(each, model)]


def gather_topics(project: Project, model: QuestionModel, *, seconds: float = float("inf")) -> None:
    from feedback.topics.naming import name_topics
    from feedback.topics.placing import measure_topics, place_gaps

    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline and _is_due(project, model.name):
        if changed := list(_changed(project, model.name).values_list("pk", flat=True)[:TOPICS_AT_ONCE]):
            measure_topics(project, changed, model)
        elif unplaced := list(_unplaced(project).values_list("pk", flat=True)[:GAPS_AT_ONCE]):
            place_gaps(project, unplaced, model)
        else:
            name_topics(
                project, list(_unnamed(project, model.name).values_list("pk", flat=True)[:TOPICS_AT_ONCE]), model
            )


def gather_all_topics() -> None:
    # The model comes first: what is due depends on which one could be loaded.
    if projects_to_gather() and (model := question_model()):
        for project in (due := projects_to_gather()):
            # In a short turn, since new reports wait for the same worker.
            gather_topics(project, model, seconds=TURN_SECONDS / 10 / len(due))


def group_and_gather() -> None:
    """So that a new gap seldom shows without its topic."""
    group_pending()
    if not pending_reports().exists():
        gather_all_topics()
