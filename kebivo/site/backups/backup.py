import json
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from django.conf import settings
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from kebivo.lib.errors import Refusal
from kebivo.site.backups.archive import FORMAT, KEY, MANIFEST, write_member
from kebivo.site.backups.drafts import BACKUP, draft_folder
from kebivo.site.backups.tables import APPS, columns, read_rows, tables


@contextmanager
def _one_moment() -> Iterator[None]:
    """Every read sees the same state, and no writer waits."""
    if connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("BEGIN DEFERRED")  # Django's own transactions take the write lock
        try:
            yield
        finally:
            connection.rollback()


def back_up(path: Path) -> Path | None:
    """It is written beside its place and moved there when whole, so a failure leaves an earlier backup as it was.

    Returns the new name of an earlier one that is another installation's.
    """
    if not path.absolute().parent.is_dir():
        raise Refusal(f"There is no folder {path.absolute().parent}.")
    if path.exists() and not (path.is_file() and (path.stat().st_size == 0 or _is_backup(path))):
        raise Refusal(f"{path} exists and is no backup, so it was left alone. Choose another name.")
    with draft_folder(path.absolute().parent, BACKUP) as folder:
        draft = Path(folder, "draft")
        draft.touch(0o600)
        with draft.open("wb") as file:
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive, _one_moment():
                _fill(archive)
            file.flush()
            os.fsync(file.fileno())
        kept = _set_aside(path) if _is_anothers(path) else None
        draft.replace(path)
    return kept


def _is_anothers(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.read(KEY) != settings.SECRET_KEY.encode()
    except (FileNotFoundError, zipfile.BadZipFile, zlib.error):
        return False


def _set_aside(path: Path) -> Path:
    names = (path.with_name(f"{path.name}.other-{number}") for number in count(1))
    return path.rename(next(name for name in names if not name.exists()))


def _is_backup(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return KEY in archive.namelist()
    except zipfile.BadZipFile:
        return False


def _fill(archive: zipfile.ZipFile) -> None:
    """The tables are read as the applied migrations made them, so a newer release can back up before it migrates."""
    loader = MigrationLoader(connection)
    applied = [key for key in loader.applied_migrations if key[0] in APPS]
    if not set(applied) <= loader.graph.nodes.keys():
        raise Refusal("The database is from a later release of Kebivo. Back it up with that release.")
    models = tables(loader.project_state(applied).apps)
    digests = {name: write_member(archive, name, read_rows(model)) for name, model in models.items()}
    manifest = {
        "format": FORMAT,
        "created_at": timezone.now().isoformat(),
        "migrations": sorted(applied),
        "tables": {name: list(columns(model)) for name, model in models.items()},
        "digests": {**digests, KEY: write_member(archive, KEY, [settings.SECRET_KEY.encode()])},
    }
    archive.writestr(MANIFEST, json.dumps(manifest))
