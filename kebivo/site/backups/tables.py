"""Tables as plain values, the same on both databases. Stored secrets stay encrypted on the way."""

import base64
import json
from collections.abc import Iterable, Iterator
from datetime import date, time, timedelta
from typing import Any
from uuid import UUID

from django.apps.registry import Apps
from django.db import connections
from django.db.models import BooleanField, CharField, ExpressionWrapper, F, Field, IntegerField, Model, TextField
from django.utils.duration import duration_iso_string

from kebivo.core.secrets import SecretField

APPS = ("site", "audit", "feedback", "knowledge", "core", "admin", "auth", "contenttypes")
PASSING = ("core_lease", "core_guess", "core_ratewindow", "site_importfile")
"""Like sessions and django-q2's queue, these mean nothing after a restart. Nor is an uploaded file ever kept."""
BATCH = 2_000


def tables(apps: Apps) -> dict[str, type[Model]]:
    models = (model for model in apps.get_models(include_auto_created=True) if model._meta.app_label in APPS)
    return {m._meta.db_table: m for m in models if not m._meta.proxy and m._meta.db_table not in PASSING}


def columns(model: type[Model]) -> "dict[str, Field[Any, Any]]":
    return {field.attname: field for field in model._meta.concrete_fields if not field.generated}


def _plain(value: Any) -> str:
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return duration_iso_string(value)
    return str(value) if isinstance(value, UUID) else base64.b64encode(value).decode()


def read_rows(model: type[Model]) -> Iterator[bytes]:
    """Each line is a JSON list of up to BATCH rows, or of fewer where they are large."""
    wanted = [
        ExpressionWrapper(F(name), TextField()) if isinstance(field, SecretField) else name
        for name, field in columns(model).items()
    ]
    encode, rows, size = json.JSONEncoder(default=_plain, separators=(",", ":")).encode, list[str](), 0
    for row in model._base_manager.order_by().values_list(*wanted).iterator(chunk_size=500):
        rows.append(encode(row))
        size += len(rows[-1])
        if len(rows) == BATCH or size > 4_000_000:
            yield f"[{','.join(rows)}]\n".encode()
            rows, size = [], 0
    if rows:
        yield f"[{','.join(rows)}]\n".encode()


def write_rows(model: type[Model], names: list[str], lines: Iterable[bytes]) -> None:
    database, fields = connections["default"], [columns(model)[name] for name in names]
    quoted = ", ".join(database.ops.quote_name(str(field.column)) for field in fields)
    table = database.ops.quote_name(model._meta.db_table)
    statement = f"INSERT INTO {table} ({quoted}) VALUES ({', '.join(['%s'] * len(fields))})"
    as_is = (TextField, CharField, IntegerField, BooleanField)
    converted = [(place, field) for place, field in enumerate(fields) if not isinstance(field, as_is)]
    for line in lines:
        rows = json.loads(line)
        for row in rows:
            for place, field in converted:
                if row[place] is not None:
                    row[place] = field.get_db_prep_save(field.to_python(row[place]), database)
        with database.cursor() as cursor:
            cursor.executemany(statement, rows)
