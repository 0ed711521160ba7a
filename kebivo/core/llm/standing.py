"""How the judge stands, for the console and the metrics. It reads stored rows, and asks no server."""

from dataclasses import dataclass
from datetime import timedelta
from urllib.parse import urlsplit

from django.conf import settings
from django.utils import timezone

from kebivo.core.llm.uses import is_judge_set_up
from kebivo.core.models import JudgeDay

DAYS = 30
SENT = {
    "rubrics": "Only the replies and outputs that a test or an output check asks it to grade.",
    "notes": "Notes and the questions of gaps, and what a test or an output check asks it to grade. No conversations.",
    "all": "Conversations, notes and the questions of gaps, and what a test or an output check asks it to grade.",
}


@dataclass(frozen=True)
class Standing:
    is_on: bool
    model: str
    host: str
    """Not the whole address, which may hold a secret."""
    uses: str
    budget: int
    today: JudgeDay
    days: list[JudgeDay]
    """Those on which it had work, the latest first."""

    @property
    def what_is_sent(self) -> str:
        return SENT[self.uses] if self.is_on else "Nothing."

    @property
    def last_problem(self) -> JudgeDay | None:
        return next((day for day in self.days if day.problem), None)

    @property
    def is_failing(self) -> bool:
        return self.is_on and next((day.is_failing for day in self.days if day.is_failing is not None), False)


def judges_host() -> str:
    try:
        return urlsplit(settings.LLM_URL).netloc.rpartition("@")[2]
    except ValueError:
        return ""


def standing() -> Standing:
    today = timezone.now().date()
    days = list(JudgeDay.objects.filter(day__range=(today - timedelta(days=DAYS - 1), today)).order_by("-day"))
    return Standing(
        is_on=is_judge_set_up(),
        model=settings.LLM_MODEL,
        host=judges_host(),
        uses=settings.LLM_USES,
        budget=settings.LLM_DAILY_TOKENS,
        today=next((day for day in days if day.day == today), JudgeDay(day=today)),
        days=days,
    )
