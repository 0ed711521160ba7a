"""Questions as they were counted."""

from collections import Counter
from datetime import timedelta
from itertools import count

from django.utils import timezone

from audit.models import CountedQuestion, WeeklySum
from audit.quality.outcomes import OUTCOMES, week_of
from audit.quality.sums import recounting

_keys = count()


def outcomes():
    """In the order of asking."""
    assert_sums_equal_rows()
    return list(CountedQuestion.objects.order_by("asked_at", "pk").values_list("outcome", flat=True))


def assert_sums_equal_rows():
    rows, sums = Counter(), Counter()
    for row in CountedQuestion.objects.all():
        place = (week_of(row.asked_at), row.project_id, row.team_id, row.outcome)
        rows.update([(False, row.agent, None, *place), (True, "", row.topic_id, *place)])
    for row in WeeklySum.objects.all():
        for name in OUTCOMES:
            place = (row.week, row.project_id, row.team_id, name)
            sums[row.is_by_topic, row.agent, row.topic_id, *place] += getattr(row, name)
    assert +sums == rows


def add_questions(project, team, *, answered=0, missed=0, weeks_ago=0, agent="sales", topic=None):
    fields = {"project": project, "team": team, "agent": agent, "topic": topic, "note_path": ""}
    asked_at = timezone.now() - timedelta(weeks=weeks_ago)
    with recounting() as recount:
        for ending in ["replied"] * answered + ["missed"] * missed:
            recount.add(CountedQuestion(key=next(_keys), asked_at=asked_at, ending=ending, **fields))
