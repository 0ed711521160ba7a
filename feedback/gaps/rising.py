"""Which questions and topics more people asked in the last seven days than in the seven before."""

from datetime import datetime, timedelta
from typing import Literal, NamedTuple
from uuid import UUID

from django.db.models import Count, Q, QuerySet, TextField, Value
from django.db.models.functions import Cast, Coalesce, NullIf

from feedback.gaps.models import GapGroup, Report
from kebivo.core.blanking import REMOVED
from kebivo.core.models import Project

FEWEST_PEOPLE = 4
SPREADS = 2


class Rise(NamedTuple):
    id: UUID
    now: int
    before: int


def is_rise(now: int, before: int) -> bool:
    """By chance alone, two weeks' counts differ by about the square root of their sum."""
    return now >= FEWEST_PEOPLE and now > before and (now - before) ** 2 >= SPREADS**2 * (now + before)


def rises(gaps: QuerySet[GapGroup], by: Literal["group", "group__topic"], *, since: datetime) -> list[Rise]:
    """The greatest first. Where a report names nobody, its conversation stands for the person, or else itself."""
    earlier = since - timedelta(weeks=1)
    reports = Report.objects.filter(
        project__in=Project.objects.all(),  # which lets it use the index by time
        created_at__gte=earlier,
        state=Report.State.GROUPED,
        group__in=gaps.filter(last_seen_at__gte=earlier),
    )
    known = (NullIf(field, Value("")) for field in ("user_reference", "conversation_id"))
    who = Coalesce(*known, Cast("id", TextField()), output_field=TextField())
    counted = reports.values_list(by).annotate(
        # Erasure takes the names too, which would make ten people of one.
        now=Count(who, distinct=True, filter=Q(created_at__gte=since) & ~Q(question=REMOVED)),
        before=Count(who, distinct=True, filter=Q(created_at__lt=since)),
    )
    found = [Rise(*row) for row in counted.filter(now__gte=FEWEST_PEOPLE).order_by() if row[0] and is_rise(*row[1:])]
    return sorted(found, key=lambda rise: (rise.before - rise.now, rise.id))
