"""A topic's name, as one person may see it. Kebivo takes a name from a question, which may be another team's."""

from collections import Counter
from collections.abc import Iterable
from typing import Any
from uuid import UUID

from django.db.models import Case, F, OuterRef, Q, QuerySet, Subquery, Value, When
from django.db.models.functions import Coalesce, Left, NullIf

from feedback.gaps.models import GapGroup
from feedback.topics.models import UNNAMED, TeamName, Topic
from kebivo.core.models import User
from kebivo.lib.text import one_line


def _best_of(gaps: QuerySet[GapGroup], field: str) -> Subquery:
    own = gaps.filter(topic=OuterRef("pk"), merged_into=None).order_by("-subject_fit", "pk")
    return Subquery(own.values(field)[:1])


def name_among(gaps: QuerySet[GapGroup]) -> Case:
    """For a query of topics: the name that an administrator gave, or else the best that these gaps have for it."""
    best = Coalesce(NullIf(_best_of(gaps, "subject"), Value("")), Value(UNNAMED))
    return Case(When(is_named_by_hand=True, then=F("name")), default=best)


def topics_for(user: User) -> QuerySet[Any]:
    """Those that the user may see, each with its `shown_name`, and the `own_name` that a renaming would replace."""
    gaps = GapGroup.objects.visible_to(user)
    if user.is_superuser:
        given: Case | Subquery = Case(When(is_named_by_hand=True, then=F("name")))
    else:
        of_teams = TeamName.objects.filter(topic=OuterRef("pk"), team__members=user)
        given = Subquery(of_teams.order_by("-pk").values("name")[:1])
    topics = Topic.objects.holding(gaps).defer("vector").alias(example=_best_of(gaps, "question"))
    return topics.annotate(own_name=given, shown_name=Coalesce(given, name_among(gaps)))


def names_for(topic_ids: Iterable[UUID | None], user: User) -> dict[UUID, str]:
    """By id, for any number in one query. A topic in which the user may see no gap is left out."""
    return dict(topics_for(user).filter(pk__in={pk for pk in topic_ids if pk}).values_list("pk", "shown_name"))


def topics_to_offer(user: User, *, most: int, among: Q) -> dict[str, str]:
    """Labels by id, of those that people have worked on and the largest. A question tells equal names apart."""
    topics = topics_for(user).filter(among)
    chosen = topics.filter(pk__in=topics.order_by("-is_kept", "-size", "pk").values("pk")[:most])
    rows = list(chosen.annotate(asked=Left("example", 200)).values_list("pk", "shown_name", "asked", "project__name"))
    uses = Counter((name.casefold(), project) for _, name, _, project in rows)
    projects = Counter(name for name, _ in uses)
    labels = {}
    for pk, name, asked, project in rows:
        where = f" in {project}" if projects[name.casefold()] > 1 else ""
        example = f" (“{one_line(asked, 100)}”)" if uses[name.casefold(), project] > 1 else ""
        labels[str(pk)] = name + where + example
    return dict(sorted(labels.items(), key=lambda choice: choice[1].casefold()))
