"""JSON Schema that fetches nothing, and whose patterns run in bounded time."""

from collections.abc import Iterator
from typing import Any

from jsonschema import Draft202012Validator, SchemaError, ValidationError, validators
from referencing import Registry
from referencing.exceptions import Unresolvable

from kebivo.lib.errors import Refusal
from kebivo.lib.text import one_line
from kebivo.nlp.patterns import compile_pattern, find_pattern

NAMED_SCHEMAS = ("properties", "$defs", "definitions", "dependentSchemas")
PLAIN_DATA = ("const", "enum", "default", "examples")


def _pattern(validator: Any, pattern: str, value: Any, schema: Any) -> Iterator[ValidationError]:
    if isinstance(value, str) and not find_pattern(pattern, value):
        yield ValidationError(f"it doesn't match {pattern}")


def _prepared(schema: Any) -> Any:
    """Without `$schema`, at which the library would go back to its own pattern matching."""
    if isinstance(schema, list):
        return [_prepared(inner) for inner in schema]
    if not isinstance(schema, dict):
        return schema
    if "patternProperties" in schema:
        raise Refusal("patternProperties isn't available, as it can't run in bounded time. Use propertyNames.")
    if not str(schema.get("$ref", "#")).startswith("#"):
        raise Refusal("A $ref must point inside the schema, since nothing is fetched.")
    if isinstance(schema.get("pattern"), str):
        compile_pattern(schema["pattern"])
    prepared = {}
    for key, inner in schema.items():
        if key in NAMED_SCHEMAS and isinstance(inner, dict):
            prepared[key] = {name: _prepared(each) for name, each in inner.items()}
        elif key != "$schema":
            prepared[key] = inner if key in PLAIN_DATA else _prepared(inner)
    return prepared


def validator_for(schema: Any) -> Any:
    kind: Any = Draft202012Validator
    if isinstance(schema.get("$schema"), str):  # the library would crash on another type, which the check below names
        kind = validators.validator_for(schema, default=Draft202012Validator)
    try:
        kind.check_schema(schema, format_checker=None)
    except SchemaError as error:
        raise Refusal(f"The schema is not valid: {one_line(error.message, 200)}") from error
    extend: Any = validators.extend
    return extend(kind, {"pattern": _pattern})(_prepared(schema), registry=Registry())


def first_fault(schema: Any, value: Any) -> str:
    try:
        fault = next(validator_for(schema).iter_errors(value), None)
    except (Unresolvable, RecursionError, OverflowError) as error:
        raise Refusal("The schema can't be applied: a $ref leads nowhere, or in a circle.") from error
    if fault is None:
        return ""
    place = ".".join(map(str, fault.path)) or "The output"
    return one_line(f"{place}: {fault.message}", 300)
