"""A whole installation in a scratch folder, driven through the `kebivo` command as ops would."""

import json
import os
import secrets
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
import pytest
import requests

from tests.support.migrated import copy_migrated_postgres, copy_migrated_sqlite
from tests.support.servers import free_port, wait_for

ROOT = Path(__file__).resolve().parents[2]
KEBIVO = str(Path(sys.executable).with_name("kebivo"))
ON_POSTGRES = os.environ.get("KEBIVO_TEST_DATABASE") == "postgres"


def postgres(statement):
    with psycopg.connect(os.environ["KEBIVO_TEST_POSTGRES"], autocommit=True) as server:
        server.execute(statement)


class Site:
    def __init__(self, folder, *, like=None, migrated=False, on_postgres=ON_POSTGRES):
        """It starts with nothing, as a copy of the site `like`, or with a key and an empty database if `migrated`."""
        self.folder, self.data = Path(folder), Path(folder) / "data"
        self.process = self.url = self.database = None
        self.log_file = self.folder / "serve.log"
        # Commands run as installed ones do: with their own settings, and from cached bytecode.
        unset = ("DJANGO_SETTINGS_MODULE", "PYTHONDONTWRITEBYTECODE")
        inherited = {name: value for name, value in os.environ.items() if name not in unset}
        self.env = {**inherited, "KEBIVO_DATA_DIR": str(self.data), "KEBIVO_ALLOW_NETWORKS": "127.0.0.0/8"}
        self.folder.mkdir(parents=True, exist_ok=True)
        if like:
            shutil.copytree(like.data, self.data)
        if on_postgres:
            self.database = f"kebivo_site_{secrets.token_hex(6)}"
            server = urlsplit(os.environ["KEBIVO_TEST_POSTGRES"])
            self.env["DATABASE_URL"] = server._replace(path=f"/{self.database}").geturl()
        if migrated:
            self._copy_migrated()
        elif on_postgres:
            postgres(f"CREATE DATABASE {self.database}" + (f" TEMPLATE {like.database}" if like else ""))

    def _copy_migrated(self):
        self.data.mkdir(mode=0o700)
        self.write("data/secret_key", secrets.token_urlsafe(50)).chmod(0o600)
        if self.database:
            copy_migrated_postgres(self.database)
        else:
            copy_migrated_sqlite(self.data / "kebivo.sqlite3")

    def run(self, *args, status=0, **options):
        """Runs a command and checks its exit status, unless that is None."""
        options = {"env": self.env, "cwd": self.folder, "capture_output": True, "text": True, **options}
        done = subprocess.run([KEBIVO, *map(str, args)], **options)
        assert status in (None, done.returncode), f"{args} exited {done.returncode}:\n{done.stdout}\n{done.stderr}"
        return done

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def apply(self, **setup):
        return self.run("apply", self.write("setup.yaml", json.dumps(setup)))

    def token(self, project, *scopes):
        return self.run("create_token", project, *(f"--scope={scope}" for scope in scopes)).stdout.strip()

    def reports(self, project):
        return [json.loads(line) for line in self.run("export_reports", project).stdout.split("\n") if line]

    def python(self, code):
        """Runs code with every model imported, and returns what it prints."""
        return self.run("shell", "-v", "0", "-c", code).stdout.strip()

    def rows(self, statement):
        """Runs SQL, in UTC. For looking again and again, where a command each time would keep a core busy."""
        if url := self.env.get("DATABASE_URL"):
            database = psycopg.connect(url, autocommit=True, options="-c timezone=UTC")
        else:
            database = sqlite3.connect(self.data / "kebivo.sqlite3", timeout=60, isolation_level=None)
        with closing(database):
            cursor = database.execute(statement)
            return cursor.fetchall() if cursor.description else []

    def count(self, table, where="TRUE"):
        return self.rows(f"SELECT count(*) FROM {table} WHERE {where}")[0][0]

    def wait_for_grouping(self):
        wait_for(lambda: not self.count("feedback_report", "group_id IS NULL"), "grouping")

    def serve(self, *args, **env):
        self.env.update(env)
        port = urlsplit(self.url).port if self.url else free_port()
        self.url = f"http://127.0.0.1:{port}"
        with self.log_file.open("w") as log:
            command = [KEBIVO, "serve", "--port", str(port), *args]
            self.process = subprocess.Popen(command, env=self.env, cwd=self.folder, stdout=log, stderr=log)
        wait_for(self._is_ready, "the server", timeout=120)
        return self

    @property
    def log(self):
        return self.log_file.read_text()

    def _is_ready(self):
        assert self.process.poll() is None, self.log
        try:
            return requests.get(f"{self.url}/health/ready", timeout=10).ok
        except requests.RequestException:
            return False

    def stop(self):
        if self.process and self.process.poll() is None:
            self.process.terminate()
            self.process.wait(60)

    def close(self):
        self.stop()
        if self.database:
            postgres(f"DROP DATABASE {self.database} WITH (FORCE)")

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.close()


@pytest.fixture
def site(tmp_path):
    with Site(tmp_path / "site", migrated=True) as site:
        yield site


@pytest.fixture(scope="module")
def module_site(tmp_path_factory):
    """For a file whose tests can share one running server."""
    with Site(tmp_path_factory.mktemp("site"), migrated=True) as site:
        yield site


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """The long tests go first, so that others fill their waits and no worker is left alone with one at the end."""
    places = {"end_to_end": 0, "releases": 1, "invariants": 2, "site": 3}
    items.sort(key=lambda item: places.get(item.path.parent.name, len(places)))
