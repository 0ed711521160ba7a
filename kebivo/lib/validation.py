"""Checks hand-written settings against a pydantic model, and says in one line what is wrong."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from kebivo.lib.errors import Refusal

T = TypeVar("T")
S = TypeVar("S", bound=BaseModel)


def _as_list(value: Any) -> list[Any]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


Several = Annotated[list[T], BeforeValidator(_as_list)]
"""A list, which may be written as its one item."""


def nearest(word: str, known: Iterable[str]) -> str:
    close = get_close_matches(word.lower(), list(known), n=1, cutoff=0.5)
    return f" Did you mean {close[0]!r}?" if close else ""


class Spec(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            raise ValueError("Expected keys and values.")
        known = {field.alias or name: field.annotation for name, field in cls.model_fields.items()}
        tidy = {as_name(str(key)): value for key, value in given.items()}
        if len(tidy) < len(given):
            raise ValueError("A key is repeated in another letter case.")
        if unknown := [key for key in tidy if key not in known]:
            hint = nearest(unknown[0], known) or f" The keys are: {', '.join(known)}."
            raise ValueError(f"Unknown key {unknown[0]!r}.{hint}")
        return {key: _as_choice(value) if _has_choices(known[key]) else value for key, value in tidy.items()}


def as_name(text: str) -> str:
    """A key or a choice in the one spelling that the code has: `Every report` is `every_report`."""
    return "_".join(text.lower().replace("-", " ").split())


def _has_choices(annotation: Any) -> bool:
    return get_origin(annotation) is Literal or any(map(_has_choices, get_args(annotation)))


def _as_choice(value: Any) -> Any:
    if isinstance(value, list):
        return [_as_choice(each) for each in value]
    return as_name(value) if isinstance(value, str) else value


def checked(spec: type[S], data: Any, *, context: dict[str, Any] | None = None) -> S:
    try:
        return spec.model_validate(data, context=context)
    except ValidationError as error:
        first = error.errors()[0]
        cause = "This key is required." if first["type"] == "missing" else first["msg"].removeprefix("Value error, ")
        place = _place(data, first["loc"])
        raise Refusal(f"{place}: {cause}" if place else cause) from error


def _place(data: Any, path: tuple[int | str, ...]) -> str:
    """Names list items by their `name` where they have one: projects > support > rules > people."""
    steps = []
    for step in path:
        if isinstance(step, int):
            data = data[step] if isinstance(data, list) else data
            name = data.get("name") if isinstance(data, dict) else None
            steps.append(str(name or f"item {step + 1}"))
        else:
            data = data.get(step) if isinstance(data, dict) else None
            steps.append(step)
    return " > ".join(steps)
