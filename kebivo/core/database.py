"""Makes sure that the database is fit for this release and this secret key before anything uses it."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from kebivo.core.models import Installation
from kebivo.core.secrets import keyed_digest
from kebivo.lib.errors import Refusal

MIGRATION_LOCK = 0x6B656269
SIGNS_OF_USE = ("core_user", "core_project", "core_team", "core_agent", "core_destination", "knowledge_knowledgebase")


def database_exists() -> bool:
    return connection.vendor != "sqlite" or Path(connection.settings_dict["NAME"]).exists()


def holds_data() -> bool:
    """A command that is run with a wrong data folder leaves an empty database there, so tables alone say nothing."""
    if not database_exists():
        return False
    present = [name for name in connection.introspection.table_names() if name in SIGNS_OF_USE]
    with connection.cursor() as cursor:
        return any(cursor.execute(f"SELECT 1 FROM {name} LIMIT 1").fetchone() for name in present)


def whereabouts() -> str:
    """For a message, since a wrong folder looks like an empty installation."""
    return f"(data folder: {settings.DATA_DIR})"


def explain_fault(error: Exception) -> str:
    """SQLite's own messages name neither its file nor what is wrong with it."""
    cause = str(error).strip().partition("\n")[0]
    if connection.vendor != "sqlite":
        return f"The database can't be used: {cause}"
    file = Path(connection.settings_dict["NAME"])
    if not os.path.isdir(file.parent):  # noqa: PTH112  Path's raises where a folder above can't be entered
        cause = f"the folder {file.parent} is missing, or this user may not enter it."
    elif not os.access(file.parent, os.W_OK | os.X_OK):
        cause = f"this user may not write in {file.parent}. Run as its owner, or set KEBIVO_DATA_DIR to another folder."
    elif file.exists() and not os.access(file, os.R_OK | os.W_OK):
        cause = "this user may not write to it. Run as its owner."
    return f"The database can't be used: {file}: {cause}"


def is_migrated() -> bool:
    """Compares file names with the recorded migrations; importing them all would slow every command's start."""
    shipped = {
        (app.label, file.stem)
        for app in apps.get_app_configs()
        for file in Path(app.path, "migrations").glob("[0-9]*.py")
        if "squashed" not in file.stem
    }
    recorder = MigrationRecorder(connection)
    return recorder.has_table() and shipped <= set(recorder.migration_qs.values_list("app", "name"))


def prepare_database() -> None:
    """Migrate if needed, and refuse a secret key other than the one that the stored secrets were made with."""
    if not is_migrated():
        with _migration_lock():
            _migrate()
    if not Installation.objects.exists():
        Installation.objects.get_or_create(id=1, defaults={"key_digest": keyed_digest("key-check", "")})
    check_secret_key()


def _migrate() -> None:
    from kebivo.core.schema import create_tables

    usual = gc.get_threshold()
    gc.set_threshold(100_000)  # each step makes thousands of classes, and a quarter of the time went on walking them
    try:
        if not MigrationRecorder(connection).applied_migrations():
            create_tables()
        call_command("migrate", interactive=False, verbosity=0, skip_checks=True)
    finally:
        gc.set_threshold(*usual)


def check_secret_key() -> None:
    if Installation.objects.exclude(key_digest=keyed_digest("key-check", "")).exists():
        raise Refusal(
            "This database was set up with another secret key. Set KEBIVO_SECRET_KEY to that key, or copy "
            f"the secret_key file from the first host's data folder into {settings.DATA_DIR}."
        )


@contextmanager
def _migration_lock() -> Iterator[None]:
    if connection.vendor != "postgresql":
        from filelock import FileLock

        with FileLock(settings.DATA_DIR / "migrate.lock"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [MIGRATION_LOCK])
