"""Writes thousands of rows with one prepared statement. For a few, use the ORM.

Each function stays because the `shortcuts` benchmark shows that it pays; docs/figures.md has the ratios.
"""

from collections.abc import Iterable, Sequence

from django.db import connection, connections
from django.db.models import Model


def update_rows(rows: Sequence[Model], fields: Iterable[str]) -> None:
    """Like `bulk_update`, whose CASE for each row and field makes a batch of grouping take over 3 times as long."""
    if not rows:
        return
    meta, quote = rows[0]._meta, connection.ops.quote_name
    by_name = {field.name: field for field in meta.concrete_fields}
    changed = [by_name[name] for name in fields]
    assignments = ", ".join(f"{quote(str(field.column))} = %s" for field in changed)
    statement = f"UPDATE {quote(meta.db_table)} SET {assignments} WHERE {quote(str(meta.pk.column))} = %s"
    columns = [*changed, meta.pk]
    database = connections["default"]  # the `connection` proxy is slow to ask so often
    values = [[field.get_db_prep_save(getattr(row, field.attname), database) for field in columns] for row in rows]
    with connection.cursor() as cursor:
        cursor.executemany(statement, values)


def upsert_rows(model: type[Model], columns: Sequence[str], rows: Sequence[Sequence[object]], *, unique: int) -> None:
    """Insert or update rows of values that are ready for the database. The first `unique` columns identify a row.

    `bulk_create(update_conflicts=True)` builds a model for each, so a first index takes about 1.5 times as long.
    """
    quoted = [connection.ops.quote_name(column) for column in columns]
    updates = ", ".join(f"{column} = excluded.{column}" for column in quoted[unique:])
    places = ", ".join("%s" for _ in quoted)
    statement = (
        f"INSERT INTO {connection.ops.quote_name(model._meta.db_table)} ({', '.join(quoted)}) "
        f"VALUES ({places}) ON CONFLICT ({', '.join(quoted[:unique])}) DO UPDATE SET {updates}"
    )
    with connection.cursor() as cursor:
        cursor.executemany(statement, rows)  # type: ignore[arg-type]
