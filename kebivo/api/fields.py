"""Serializer parts that take JSON as it was meant: no coercion, no unknown fields, nothing unstorable."""

import json
import math
import re
from collections.abc import Iterable, Mapping
from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.exceptions import ErrorDetail

from kebivo.lib.tags import MAX_TAG_LENGTH, MAX_TAGS, normalise_tags

UNPRINTABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff]")
UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")


def _is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _json_size(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode())


def unknown_fields(names: Iterable[str]) -> dict[str, Any]:
    problem = [ErrorDetail("There is no such field.", "unknown_field")]
    return {UNPRINTABLE.sub("?", name[:64]): problem for name in names}


class StrictSerializer(serializers.Serializer[Any]):
    """Refuses unknown fields, and takes a blank or null one as absent."""

    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, Mapping):
            raise serializers.ValidationError({"body": ["Expected a JSON object."]}, "invalid")
        errors = unknown_fields(name for name in data if name not in self.fields)
        try:
            values = super().to_internal_value({name: value for name, value in data.items() if not _is_blank(value)})
        except serializers.ValidationError as error:
            raise serializers.ValidationError({**serializers.as_serializer_error(error), **errors}) from error
        if errors:
            raise serializers.ValidationError(errors)
        return values


class Text(serializers.CharField):
    default_error_messages = {
        "invalid": "Expected a string.",
        "invalid_characters": "Control characters other than tab and line breaks, and lone surrogates, are refused.",
    }

    def __init__(self, max_length: int, *, required: bool = False, **options: Any) -> None:
        optional = not required
        super().__init__(max_length=max_length, required=required, allow_null=optional, allow_blank=optional, **options)
        # DRF's own character checks are covered below, and one of them loops in Python.
        self.validators = [check for check in self.validators if hasattr(check, "limit_value")]

    def to_internal_value(self, data: Any) -> str:
        if not isinstance(data, str):
            self.fail("invalid")
        if UNPRINTABLE.search(data):
            self.fail("invalid_characters")
        return data.strip()


class Choice(serializers.ChoiceField):
    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, str) or data.strip() not in self.choices:
            raise serializers.ValidationError(f"Expected one of: {', '.join(self.choices)}.", "invalid_choice")
        return data.strip()


@extend_schema_field({"type": "array", "maxItems": MAX_TAGS, "items": {"type": "string", "maxLength": MAX_TAG_LENGTH}})
class Tags(serializers.Field[Any, Any, Any, Any]):
    def to_internal_value(self, data: Any) -> list[str]:
        if not isinstance(data, list) or not all(isinstance(tag, str) for tag in data):
            raise serializers.ValidationError("Expected a list of strings.", "invalid")
        if len(data) > MAX_TAGS:
            raise serializers.ValidationError(f"There may be at most {MAX_TAGS} tags.", "max_length")
        try:
            return normalise_tags(data)
        except ValueError as error:
            raise serializers.ValidationError(str(error), "invalid_tag") from error

    def to_representation(self, value: Any) -> Any:
        return value


@extend_schema_field(OpenApiTypes.OBJECT)
class JsonObject(serializers.Field[Any, Any, Any, Any]):
    def __init__(self, *, max_bytes: int | None = None, max_levels: int = 64, **options: Any) -> None:
        super().__init__(**{"required": False, "allow_null": not options.get("required"), **options})
        self.max_bytes, self.max_levels = max_bytes, max_levels

    def to_internal_value(self, data: Any) -> dict[str, Any]:
        if not isinstance(data, dict):
            raise serializers.ValidationError("Expected an object.", "invalid")
        self._check(data, level=1)
        if self.max_bytes and _json_size(data) > self.max_bytes:
            raise serializers.ValidationError(f"It may take at most {self.max_bytes:,} bytes as JSON.", "max_size")
        return data

    def _check(self, value: Any, *, level: int) -> None:
        if isinstance(value, dict | list):
            if level > self.max_levels:
                raise serializers.ValidationError(f"It may have at most {self.max_levels} levels.", "max_depth")
            parts = [*value.keys(), *value.values()] if isinstance(value, dict) else value
            for inner in parts:
                self._check(inner, level=level + 1)
        elif isinstance(value, str) and UNSTORABLE.search(value):
            raise serializers.ValidationError("NUL and lone surrogates are refused.", "invalid_characters")
        elif isinstance(value, float) and not math.isfinite(value):
            raise serializers.ValidationError("Numbers must be finite.", "invalid")

    def to_representation(self, value: Any) -> Any:
        return value


def storable(text: str) -> str:
    """For text that is kept whatever it holds."""
    return UNSTORABLE.sub("\ufffd", text)
