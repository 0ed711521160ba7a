"""Makes the most of a model's arguments. It seldom calls again after a refusal, and the question would be lost."""

import json
from typing import Any

from rest_framework.exceptions import ErrorDetail, ValidationError

from kebivo.api.fields import Tags, Text
from kebivo.lib.tags import MAX_TAGS, normalise_tags

Problems = dict[str, Any]
"""By field, as a serializer's errors."""


def as_list(value: Any) -> Any:
    """Some clients send a list as its JSON, or with commas between, or its one item bare."""
    if not isinstance(value, str):
        return value
    if value.lstrip().startswith("["):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            return value
    return [part for part in value.split(",") if part.strip()]


def usable_details(details: dict[str, Any], fields: dict[str, Any]) -> tuple[dict[str, Any], Problems]:
    """Of a report's optional inputs, what can be stored, and why the rest can't."""
    usable: dict[str, Any] = {}
    problems: Problems = {}
    for name, value in details.items():
        field = fields[name]
        if isinstance(field, Tags) and isinstance(tags := as_list(value), list):
            usable[name], faults = _usable_tags(tags)
            if faults:
                problems[name] = faults
            continue
        given = str(value) if isinstance(field, Text) and type(value) is int else value
        try:
            usable[name] = field.run_validation(given)
        except ValidationError as error:
            problems[name] = error.detail
    return usable, problems


def _usable_tags(given: list[Any]) -> tuple[list[str], list[ErrorDetail]]:
    tags, faults = [], []
    for number, tag in enumerate(given, 1):
        try:
            if type(tag) not in (str, int):
                raise ValueError("A tag is a string.")
            tags += normalise_tags([str(tag)])
        except ValueError as error:
            faults.append(ErrorDetail(f"Tag {number} was dropped. {error}", "invalid_tag"))
    tags = list(dict.fromkeys(tags))
    if len(tags) > MAX_TAGS:
        faults.append(ErrorDetail(f"Only the first {MAX_TAGS} tags were kept.", "max_length"))
    return tags[:MAX_TAGS], faults
