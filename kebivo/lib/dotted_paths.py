from typing import Any

MISSING = object()


def value_at(value: Any, path: str) -> Any:
    """Follows a path like `choices.0.text`, and returns MISSING where it leads nowhere."""
    for step in path.split(".") if path else ():
        try:
            value = value[int(step)] if isinstance(value, list) else value[step]
        except (KeyError, IndexError, TypeError, ValueError):
            return MISSING
    return value
