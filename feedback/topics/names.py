"""A topic's name, as one person may see it. Kebivo takes a name from a question, which may be another team's."""

from collections.abc import Iterable
from uuid import UUID

from django.db.models import OuterRef, Subquery

from feedback.gaps.models import GapGroup
from feedback.topics.models import UNNAMED, Topic
from kebivo.core.models import User

BEST_NAME_FIRST = ("-subject_fit", "pk")


def names_for(topic_ids: Iterable[UUID | None], user: User) -> dict[UUID, str]:
    """By id, for any number in one query. A topic in which the user may see no gap is left out."""
    own = GapGroup.objects.visible_to(user).filter(topic=OuterRef("pk"), merged_into=None)
    best = Subquery(own.order_by(*BEST_NAME_FIRST).values("subject")[:1])
    topics = Topic.objects.filter(pk__in={pk for pk in topic_ids if pk}).annotate(subject=best)
    return {
        pk: name if is_by_hand else subject or UNNAMED
        for pk, name, is_by_hand, subject in topics.values_list("pk", "name", "is_named_by_hand", "subject")
        if subject is not None
    }
