"""An empty, migrated database to copy. It is made once for each state of the migrations, and later runs find it.

It is what `kebivo migrate` leaves, so it belongs to no secret key yet.
"""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

import django
import pytest
from django.apps import apps
from django.db import connection, connections
from filelock import FileLock

ROOT = Path(__file__).resolve().parents[2]


def copy_migrated_sqlite(file):
    template = _folder() / f"{_template_name()}.sqlite3"
    with FileLock(template.with_suffix(".lock")):
        if not template.exists():
            with tempfile.TemporaryDirectory(dir=_folder()) as folder:
                _migrate(f"sqlite:///{folder}/new.sqlite3")
                Path(folder, "new.sqlite3").rename(template)
    shutil.copyfile(template, file)


def copy_migrated_postgres(name):
    """Creates the database on the server that KEBIVO_TEST_POSTGRES names."""
    import psycopg

    url, template = os.environ["KEBIVO_TEST_POSTGRES"], _template_name()
    with psycopg.connect(url, autocommit=True) as server:
        server.execute("SELECT pg_advisory_lock(hashtext(%s))", [template])
        if not server.execute("SELECT FROM pg_database WHERE datname = %s", [template]).rowcount:
            server.execute(f"DROP DATABASE IF EXISTS {template}_new WITH (FORCE)")  # of a run that was killed
            server.execute(f"CREATE DATABASE {template}_new")
            _migrate(urlsplit(url)._replace(path=f"/{template}_new").geturl())
            server.execute(f"ALTER DATABASE {template}_new RENAME TO {template}")
        server.execute(f"CREATE DATABASE {name} TEMPLATE {template}")


@cache
def _template_name():
    digest = hashlib.sha256(django.__version__.encode())
    for app in apps.get_app_configs():
        for file in sorted(Path(app.path, "migrations").glob("*.py")):
            digest.update(f"{app.label}/{file.name}".encode() + file.read_bytes())
    return f"kebivo_migrated_{digest.hexdigest()[:16]}"


def _folder():
    folder = Path(tempfile.gettempdir(), f"kebivo-migrated-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def _migrate(url):
    with tempfile.TemporaryDirectory() as data:
        env = {**os.environ, "DATABASE_URL": url, "KEBIVO_DATA_DIR": data}
        command = [sys.executable, ROOT / "manage.py", "migrate", "--skip-checks", "-v", "0"]
        subprocess.run(command, env=env, check=True)


@pytest.fixture(scope="session")
def migrated_database(django_test_environment, django_db_modify_db_settings, django_db_blocker):
    """This process's own copy, which Django is pointed at."""
    name, before = connection.settings_dict["TEST"]["NAME"], connection.settings_dict["NAME"]
    if connection.vendor == "postgresql":
        copy_migrated_postgres(name)
    else:
        copy_migrated_sqlite(name)
    connection.close()
    connection.settings_dict["NAME"] = name
    yield
    with django_db_blocker.unblock():
        connections.close_all()
        connection.settings_dict["NAME"] = before
        if connection.vendor == "postgresql":
            with connection._nodb_cursor() as cursor:
                cursor.execute(f"DROP DATABASE {name} WITH (FORCE)")
