"""A pipeline's output as text."""

from collections.abc import Iterator
from typing import Any


def fields_of(value: Any, path: str = "") -> Iterator[tuple[str, str]]:
    """Each plain value, with its dotted path."""
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from fields_of(inner, f"{path}.{key}" if path else str(key))
    elif value is not None:
        yield path, str(value).lower() if isinstance(value, bool) else str(value)


def text_of(value: Any) -> str:
    """Its values alone, so that neither a key nor JSON's escaping is mistaken for what it says."""
    return "\n".join(text for _, text in fields_of(value))
