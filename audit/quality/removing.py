"""Takes an upload's questions, replies and ratings out of the counts.

A question stays if an owner has marked its spot check, or if an audit has read it in a transcript too.
"""

from collections import Counter
from collections.abc import Sequence
from datetime import date
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from audit.models import CountedQuestion, CountedReply, ReplyRating, SpotCheck, SpotSample
from audit.quality.outcomes import week_of
from audit.quality.questions import follow_ratings
from audit.quality.sums import lock_counts, recounting
from kebivo.core.blanking import in_batches


def audited_conversations(upload: UUID) -> QuerySet[Any]:
    audited = CountedQuestion.objects.filter(upload=upload, replies__knowledge_base__isnull=False)
    return audited.exclude(session="").values("session")


def remove_counts(upload: UUID) -> None:
    for questions in in_batches(CountedQuestion.objects.filter(upload=upload)):
        _remove_questions(questions)
    for replies in in_batches(CountedReply.objects.filter(upload=upload)):
        replies.filter(asked=None, knowledge_base=None).delete()
    for ratings in in_batches(ReplyRating.objects.filter(upload=upload).exclude(reply__asked__upload=upload)):
        with transaction.atomic():
            lock_counts()
            rated = set(ratings.exclude(reply__asked=None).values_list("reply__asked", flat=True))
            ratings.delete()
            follow_ratings(rated)


@transaction.atomic
def _remove_questions(questions: QuerySet[CountedQuestion]) -> None:
    with recounting() as recount:
        checks = list(SpotCheck.objects.select_for_update().filter(question__in=questions).defer("turns", "passages"))
        marked = [check.question_id for check in checks if check.mark]
        rows = list(questions.exclude(pk__in=marked).exclude(replies__knowledge_base__isnull=False))
        CountedReply.objects.filter(asked__in=rows).delete()
        for row in rows:
            recount.remove(row)
        undrawn = {check.question_id for check in checks if check.sample_id is None}
        drawn_from = [row for row in rows if row.pk not in undrawn]
    _shrink_samples(drawn_from)


def _shrink_samples(rows: Sequence[CountedQuestion]) -> None:
    """What is left below a sample's cutoff is still a fair draw from what is left."""
    lost: Counter[tuple[date, int]] = Counter((week_of(row.asked_at), row.team_id or 0) for row in rows)
    for sample in SpotSample.objects.filter(week__in={week for week, _ in lost}):
        sample.questions = max(sample.questions - lost[sample.week, sample.drawn_for], sample.checks.count())
        if sample.questions:
            sample.save()
        else:
            sample.delete()
