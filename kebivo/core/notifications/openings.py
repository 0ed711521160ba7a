"""What weekly mail opens with. The app that knows it lies above those that send the mail, and registers it here."""

from collections.abc import Collection
from datetime import datetime
from pkgutil import resolve_name

from kebivo.core.models import Project

_openings: list[str] = []


def register_opening(function: str) -> None:
    """For `AppConfig.ready()`. It takes the arguments of `weekly_openings`, and returns a paragraph or nothing."""
    _openings.append(function)


def weekly_openings(end: datetime, *, team_ids: Collection[int] | None, project: Project | None = None) -> list[str]:
    """For the week before the one that holds `end`. None for `team_ids` stands for every team, and for no team."""
    paragraphs = (resolve_name(function)(end, team_ids=team_ids, project=project) for function in _openings)
    return [paragraph for paragraph in paragraphs if paragraph]
