"""Checks a request's data with a serializer, for REST and MCP."""

from functools import cache
from typing import Any

from django.http import QueryDict
from rest_framework.exceptions import ValidationError
from rest_framework.serializers import ListField, Serializer

from kebivo.api import errors


def validated(serializer: type[Serializer[Any]], data: Any) -> dict[str, Any]:
    try:
        return dict(_instance(serializer).run_validation(data))
    except ValidationError as error:
        raise errors.invalid(error.detail) from error


def validated_query(serializer: type[Serializer[Any]], given: QueryDict) -> dict[str, Any]:
    """Parameters that the route doesn't have are ignored, since proxies and caches add their own."""
    data: dict[str, Any] = {}
    for name, field in _instance(serializer).fields.items():
        if name in given:
            data[name] = given.getlist(name) if isinstance(field, ListField) else given[name]
    return validated(serializer, data)


@cache
def _instance(serializer: type[Serializer[Any]]) -> Serializer[Any]:
    """Checking keeps no state, and copying the fields for each request slows intake (see docs/figures.md)."""
    return serializer()
