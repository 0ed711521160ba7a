"""Builds the database as the backup's release had it, fills it, and then migrates it to this release."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.color import no_style
from django.db import DatabaseError, connection, transaction
from django.db.migrations.loader import MigrationLoader

from kebivo import environment
from kebivo.core.database import holds_data, prepare_database
from kebivo.core.schema import create_tables
from kebivo.lib.errors import Refusal
from kebivo.site.backups.archive import KEY, checked_manifest
from kebivo.site.backups.drafts import RESTORE, draft_folder
from kebivo.site.backups.tables import APPS, tables, write_rows
from kebivo.site.server.data_lock import alone

OWN_PREFIXES = tuple(f"{app}_" for app in (*APPS, "console", "django", "account", "socialaccount"))


def restore(path: Path, *, force: bool = False) -> str:
    """All or nothing. Returns when the backup was made."""
    manifest = checked_manifest(path)
    if not set(map(tuple, manifest["migrations"])) <= MigrationLoader(None).graph.nodes.keys():
        raise Refusal(f"{path} is from a later release of Kebivo. Upgrade first.")
    with zipfile.ZipFile(path) as archive, alone():
        key = archive.read(KEY).decode()
        if environment.text("KEBIVO_SECRET_KEY", key) != key:
            raise Refusal("KEBIVO_SECRET_KEY is not the backup's key. Unset it, and the backup's own is restored.")
        if not force and _may_hold_data():
            raise Refusal("The database has data. Add --force to replace all of it with the backup.")
        settings.SECRET_KEY = key
        with draft_folder(settings.DATA_DIR, RESTORE) as folder:
            draft = Path(folder, KEY)
            empty_database = _emptied_tables if connection.vendor == "postgresql" else _new_file
            with empty_database():
                _load(archive, manifest)
                # Last, so that a kill leaves no copy, but while a full disk can still undo everything.
                draft.touch(0o600)
                draft.write_text(key)
            draft.replace(settings.DATA_DIR / "secret_key")
        prepare_database()
    return str(manifest["created_at"])


def _may_hold_data() -> bool:
    try:
        return holds_data()
    except DatabaseError:
        if connection.vendor != "sqlite":
            raise
        return True  # a damaged file may still be someone's only copy


@contextmanager
def _emptied_tables() -> Iterator[None]:
    with transaction.atomic(), connection.cursor() as cursor:
        for name in connection.introspection.table_names():
            if name.startswith(OWN_PREFIXES):
                cursor.execute(f"DROP TABLE {connection.ops.quote_name(name)} CASCADE")
        yield


@contextmanager
def _new_file() -> Iterator[None]:
    target = Path(connection.settings_dict["NAME"])
    with draft_folder(target.parent, RESTORE) as folder:
        connection.close()
        draft = Path(folder, "database")
        connection.settings_dict["NAME"] = str(draft)
        try:
            yield
        finally:
            connection.close()
            connection.settings_dict["NAME"] = str(target)
        for ending in ("-wal", "-shm"):
            Path(f"{target}{ending}").unlink(missing_ok=True)
        draft.replace(target)


def _load(archive: zipfile.ZipFile, manifest: dict[str, Any]) -> None:
    models = tables(create_tables(list(map(tuple, manifest["migrations"]))))
    with transaction.atomic(), connection.cursor() as cursor:
        for name, columns in manifest["tables"].items():
            with archive.open(name) as lines:
                write_rows(models[name], columns, lines)
        for statement in connection.ops.sequence_reset_sql(no_style(), list(models.values())):
            cursor.execute(statement)
