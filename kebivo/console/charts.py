"""A chart is a table of links, which needs no script and which a screen reader can read. `charts.js` draws it.

Any page shows one with `{% include "console/chart.html" with chart=... %}`; `console/charts.html` gives each a card.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, Literal, NamedTuple
from urllib.parse import urlencode

from django.db.models import Model
from django.utils import timezone

from kebivo.console.panels import Panel

WEEKS = 8


class Bar(NamedTuple):
    size: float | None
    """None is a hole: nothing is known, which isn't zero."""
    text: str
    link: str = ""


HOLE = Bar(None, "No data")


@dataclass
class Chart:
    title: str
    about: str
    columns: list[str]
    """The heading of the rows' labels, and then the name of each series."""
    rows: list[tuple[str, list[Bar]]]
    """In the order in which they are drawn, so the earliest first."""
    kind: Literal["columns", "line", "ranking", "shares"] = "columns"
    """A ranking's bars lie down, for long labels. Shares are stacked to 100%."""
    unit: Literal["", "%", "hours", "days"] = ""
    """Of the sizes. A percentage runs from 0 to 100."""
    tones: Sequence[str] = ("blue", "orange")
    """Each series' colour, as `charts.css` names it. Series beyond these are only in the table."""
    is_last_partial: bool = False
    """The last row's week or day is still running."""

    @property
    def is_empty(self) -> bool:
        """Counts that are all zero say nothing. A share or a time that is zero does."""
        sizes = [bar.size for _, bars in self.rows for bar in bars if bar.size is not None]
        return not (sizes if self.unit else any(sizes))

    @property
    def legend(self) -> list[tuple[str, str]]:
        return list(zip(self.columns[1:], self.tones, strict=False))

    @property
    def drawing(self) -> dict[str, Any]:
        """What the script is given."""
        return {
            "kind": self.kind,
            "unit": self.unit,
            "isLastPartial": self.is_last_partial,
            "labels": [label for label, _ in self.rows],
            "series": [
                {"name": name, "tone": tone, "bars": [bars[place]._asdict() for _, bars in self.rows]}
                for place, (name, tone) in enumerate(self.legend)
            ],
        }


def list_link(model: type[Model], **filters: object) -> str:
    return f"/admin/{model._meta.app_label}/{model._meta.model_name}/?{urlencode({'status': 'all', **filters})}"


def mondays() -> list[date]:
    """Of the weeks that are charted, the latest first."""
    today = timezone.now().date()
    return [today - timedelta(days=today.weekday(), weeks=n) for n in range(WEEKS)]


def day_label(day: date) -> str:
    return f"{day.day} {day:%b}"


def start_of(day: date) -> datetime:
    return datetime.combine(day, time(), UTC)


class ChartsPanel(Panel):
    """For the Progress page, which leaves out a chart that is empty."""

    template = "console/charts.html"

    def charts(self) -> list[Chart]:
        raise NotImplementedError

    def context(self) -> dict[str, Any] | None:
        charts = [chart for chart in self.charts() if not chart.is_empty]
        return {"charts": charts} if charts else None
