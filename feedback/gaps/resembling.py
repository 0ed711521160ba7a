"""The resolved gap that an open one comes close to. Its fix may be a start. Nothing here changes either gap."""

from django.db.models import Q, QuerySet

from feedback.gaps.models import UNFINISHED, GapGroup, Likeness
from kebivo.core.blanking import REMOVED

MOST_WEIGHED = 200


def resolved_like(group: GapGroup, among: QuerySet[GapGroup]) -> GapGroup | None:
    """The closest. `among` are the gaps that the reader may see."""
    if group.status not in UNFINISHED or group.question == REMOVED:
        return None
    own, resolved = group.fingerprints.values("pk"), GapGroup.Status.RESOLVED
    pairs = Likeness.objects.filter(
        Q(one__in=own, other__group__status=resolved) | Q(other__in=own, one__group__status=resolved)
    )
    closest_first = pairs.order_by("-cosine").values_list("one__group", "other__group")[:MOST_WEIGHED]
    ids = [pk for pair in closest_first for pk in pair if pk != group.pk]
    found = among.exclude(question=REMOVED).in_bulk(ids)
    return next((found[pk] for pk in ids if pk in found), None)
