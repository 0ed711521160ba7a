"""The kinds of notice. A module lists its own as `NOTICES`."""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kebivo.core.notifications.notices import BaseNotice

_modules: list[str] = []


def register_notices(*modules: str) -> None:
    """For `AppConfig.ready()`. The modules are named and not imported, so that commands start quickly."""
    _modules.extend(modules)


@cache
def notice_kinds() -> "dict[str, type[BaseNotice]]":
    return {notice.kind: notice for module in _modules for notice in import_module(module).NOTICES}


def event_types() -> dict[str, str]:
    """All that a webhook can be sent, each with its label."""
    return {name: label for notice in notice_kinds().values() for name, label in notice.event_types.items()}
