"""Takes from counted questions all that leads to a conversation or a person. The counts stay."""

from collections.abc import Collection
from datetime import datetime

from django.db import transaction
from django.db.models import Q, QuerySet, Value
from django.db.models.functions import Coalesce

from audit.models import CountedQuestion, QuestionText, SpotCheck
from audit.quality.sums import lock_counts
from audit.quality.tally import digest

NO_WAY_BACK = {"session": "", "event_id": "", "log": "", "asker": None, "wording": None, "words": 0}
BATCH = 2_000


def erase_questions(sessions: Collection[str], *, user: str = "") -> None:
    theirs = Q(session__in=set(sessions) - {""})
    _cut_off(CountedQuestion.objects.filter(theirs | Q(asker=digest(user)) if user else theirs))


def drop_old_questions(before: datetime) -> None:
    _cut_off(CountedQuestion.objects.filter(counted_at__lt=before))


def _cut_off(rows: QuerySet[CountedQuestion]) -> None:
    """One that was still waiting for its note has none, and goes to the fallback with the next sweep."""
    while batch := list(rows.exclude(log="").values_list("pk", flat=True)[:BATCH]):
        with transaction.atomic():
            lock_counts()
            QuestionText.objects.filter(question__in=batch).delete()
            SpotCheck.objects.filter(question__in=batch).remove_text()
            path = Coalesce("note_path", Value(""), output_field=CountedQuestion._meta.get_field("note_path"))
            CountedQuestion.objects.filter(pk__in=batch).update(**NO_WAY_BACK, note_path=path)
