"""Bar charts as tables of links, which need no script and which a screen reader can read."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, NamedTuple
from urllib.parse import urlencode

from django.db.models import Model
from django.utils import timezone

from kebivo.console.panels import Panel

WEEKS = 8


class Bar(NamedTuple):
    size: float
    text: str
    link: str


@dataclass
class Chart:
    title: str
    about: str
    columns: list[str]
    rows: list[tuple[str, list[Bar]]]

    @property
    def largest(self) -> float:
        return max((bar.size for _, bars in self.rows for bar in bars), default=0)


def list_link(model: type[Model], **filters: object) -> str:
    return f"/admin/{model._meta.app_label}/{model._meta.model_name}/?{urlencode({'status': 'all', **filters})}"


def mondays() -> list[date]:
    """Of the weeks that are charted, the latest first."""
    today = timezone.now().date()
    return [today - timedelta(days=today.weekday(), weeks=n) for n in range(WEEKS)]


def start_of(day: date) -> datetime:
    return datetime.combine(day, time(), UTC)


class ChartsPanel(Panel):
    """For the Progress page."""

    template = "console/charts.html"

    def charts(self) -> list[Chart]:
        raise NotImplementedError

    def context(self) -> dict[str, Any]:
        return {"charts": self.charts()}
