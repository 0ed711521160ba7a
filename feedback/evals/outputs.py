"""A pipeline's output as text."""

from collections.abc import Iterator
from typing import Any


def fields_of(value: Any, path: str = "") -> Iterator[tuple[str, str]]:
    """Each plain value, with its dotted path."""
    if isinstance(value, dict | list):
        parts = value.items() if isinstance(value, dict) else enumerate(value)
        for key, inner in parts:
            yield from fields_of(inner, f"{path}.{key}" if path else str(key))
    elif isinstance(value, bool):
        yield path, str(value).lower()  # as JSON writes it
    elif value is not None:
        yield path, str(value)


def text_of(value: Any) -> str:
    """Its values alone, so that neither a key nor JSON's escaping is mistaken for what it says."""
    return "\n".join(text for _, text in fields_of(value))
