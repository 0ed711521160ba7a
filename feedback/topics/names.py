"""A topic's name, as one person may see it. Kebivo takes a name from a question, which may be another team's."""

from collections.abc import Iterable
from typing import Any
from uuid import UUID

from django.db.models import Case, F, OuterRef, QuerySet, Subquery, Value, When
from django.db.models.functions import Coalesce, NullIf

from feedback.gaps.models import GapGroup
from feedback.topics.models import UNNAMED, Topic, TopicQuerySet
from kebivo.core.models import User


def name_among(gaps: QuerySet[GapGroup]) -> Case:
    """For a query of topics: the name that a person gave, or else the best that these gaps have for it."""
    own = gaps.filter(topic=OuterRef("pk"), merged_into=None).order_by("-subject_fit", "pk")
    best = Coalesce(NullIf(Subquery(own.values("subject")[:1]), Value("")), Value(UNNAMED))
    return Case(When(is_named_by_hand=True, then=F("name")), default=best)


def topics_for(user: User) -> QuerySet[Any]:
    """Those that the user may see, each with its `shown_name`."""
    shown_name = name_among(GapGroup.objects.visible_to(user))
    return Topic.objects.visible_to(user).defer("vector").annotate(shown_name=shown_name)


def names_for(topic_ids: Iterable[UUID | None], user: User) -> dict[UUID, str]:
    """By id, for any number in one query. A topic in which the user may see no gap is left out."""
    return dict(topics_for(user).filter(pk__in={pk for pk in topic_ids if pk}).values_list("pk", "shown_name"))


def topics_to_offer(topics: TopicQuerySet, user: User, *, most: int) -> QuerySet[Any]:
    """To choose from: those that people have worked on, and the largest."""
    chosen = topics.visible_to(user).order_by("-is_kept", "-size", "pk").values("pk")[:most]
    return topics_for(user).filter(pk__in=chosen)
