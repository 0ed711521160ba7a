from collections.abc import Iterable, Sequence

from django.db import connection, connections
from django.db.models import Model


def update_rows(rows: Sequence[Model], fields: Iterable[str]) -> None:
    """Like `bulk_update`, whose CASE per row and field takes many times longer to build than to run."""
    if not rows:
        return
    meta, quote = rows[0]._meta, connection.ops.quote_name
    by_name = {field.name: field for field in meta.concrete_fields}
    columns = [*(by_name[name] for name in fields), meta.pk]
    *assignments, match = (f"{quote(str(field.column))} = %s" for field in columns)
    database = connections["default"]  # the `connection` proxy is slow to ask so often
    values = [[field.get_db_prep_save(getattr(row, field.attname), database) for field in columns] for row in rows]
    with connection.cursor() as cursor:
        cursor.executemany(f"UPDATE {quote(meta.db_table)} SET {', '.join(assignments)} WHERE {match}", values)


def insert_rows(rows: Sequence[Model]) -> None:
    """One statement for a few rows that have their keys, without the cost of compiling a query."""
    meta, database = rows[0]._meta, connections["default"]
    fields, quote = meta.concrete_fields, database.ops.quote_name
    places = ", ".join([f"({', '.join(['%s'] * len(fields))})"] * len(rows))
    values = [field.get_db_prep_save(getattr(row, field.attname), database) for row in rows for field in fields]
    with database.cursor() as cursor:
        columns = ", ".join(quote(str(field.column)) for field in fields)
        cursor.execute(f"INSERT INTO {quote(meta.db_table)} ({columns}) VALUES {places}", values)


def upsert_rows(model: type[Model], columns: Sequence[str], rows: Sequence[Sequence[object]], *, unique: int) -> None:
    """Insert or update rows of values that are ready for the database. The first `unique` columns identify a row."""
    quoted = [connection.ops.quote_name(column) for column in columns]
    updates = ", ".join(f"{column} = excluded.{column}" for column in quoted[unique:])
    statement = (
        f"INSERT INTO {connection.ops.quote_name(model._meta.db_table)} ({', '.join(quoted)}) "
        f"VALUES ({', '.join(['%s'] * len(quoted))}) ON CONFLICT ({', '.join(quoted[:unique])}) DO UPDATE SET {updates}"
    )
    with connection.cursor() as cursor:
        cursor.executemany(statement, rows)  # type: ignore[arg-type]
