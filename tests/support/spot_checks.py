"""Last week's conversations, drawn from as the worker would."""

from datetime import UTC, datetime, time, timedelta

from audit.models import SpotCheck, SpotSample
from audit.quality.intake import take_in_past
from audit.quality.placing import place_due
from audit.quality.spot_checks.drawing import draw_samples
from tests.support.conversations import ANSWER, talk


def weeks_ago(weeks=1):
    """That week's Tuesday."""
    return datetime.combine(SpotSample.this_week() - timedelta(weeks=weeks, days=-1), time(9), UTC)


def many(numbers, *, question="How many days of leave do I get in year {}?", reply=ANSWER, weeks=1, name="c"):
    start = weeks_ago(weeks)
    return [
        each for n in numbers for each in talk(question.format(n), reply, session=f"{name}{weeks}-{n}", start=start)
    ]


def draw():
    place_due()
    draw_samples()
    return list(SpotCheck.objects.filter(is_drawn=True).select_related("question").order_by("lot"))


def take_in(project, events):
    take_in_past(project, records=events)
    return draw()
