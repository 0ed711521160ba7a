"""A new database gets its tables in one step. It must be what the migrations make one by one."""

import re

from tests.support.site import ON_POSTGRES, Site

ON_SQLITE = [
    "SELECT type, name, tbl_name, sql FROM sqlite_master WHERE type != 'table' AND sql IS NOT NULL",
    "SELECT name, sql FROM sqlite_master WHERE type = 'table'",
]
ON_POSTGRESQL = [
    "SELECT table_name, column_name, udt_name, character_maximum_length, numeric_precision, numeric_scale, is_nullable,"
    " column_default, is_identity, generation_expression, collation_name"
    " FROM information_schema.columns WHERE table_schema = 'public'",
    "SELECT conrelid::regclass::text, conname, pg_get_constraintdef(oid) FROM pg_constraint"
    " WHERE connamespace = 'public'::regnamespace",
    "SELECT indexdef FROM pg_indexes WHERE schemaname = 'public'",
    "SELECT tgname FROM pg_trigger WHERE NOT tgisinternal",
]
TABLES = (
    "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"
    if ON_POSTGRES
    else "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
)


def description(site):
    """In any order of columns."""
    if ON_POSTGRES:
        parts = {row for query in ON_POSTGRESQL for row in site.rows(query)}
    else:
        others, tables = map(site.rows, ON_SQLITE)
        clauses = {(name, each) for name, sql in tables for each in re.split(", ", sql.partition("(")[2][:-1])}
        parts = {*others, *clauses}
    counts = {(name, site.count(name)) for (name,) in site.rows(TABLES)}
    return {*parts, *counts, *site.rows("SELECT app, name FROM django_migrations")}


def test_it_has_the_columns_constraints_indexes_and_rows_that_migrating_gives(site, tmp_path):
    with Site(tmp_path / "new") as new:
        new.apply(teams=[{"name": "hr"}]), site.apply(teams=[{"name": "hr"}])

        made, migrated = description(new), description(site)

    assert len(migrated) > 1000
    assert made ^ migrated == set()
