"""A whole installation in a scratch folder, driven through the `kebivo` command as ops would."""

import json
import os
import secrets
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
import pytest
import requests

from tests.support.servers import free_port, wait_for

ROOT = Path(__file__).resolve().parents[2]
KEBIVO = str(Path(sys.executable).with_name("kebivo"))
ON_POSTGRES = os.environ.get("KEBIVO_TEST_DATABASE") == "postgres"


def postgres(statement):
    with psycopg.connect(os.environ["KEBIVO_TEST_POSTGRES"], autocommit=True) as server:
        server.execute(statement)


class Site:
    def __init__(self, folder, *, like=None, on_postgres=ON_POSTGRES):
        """`like` is a migrated site to copy, which is quicker than migrating."""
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
            postgres(f"CREATE DATABASE {self.database}" + (f" TEMPLATE {like.database}" if like else ""))
            server = urlsplit(os.environ["KEBIVO_TEST_POSTGRES"])
            self.env["DATABASE_URL"] = server._replace(path=f"/{self.database}").geturl()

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


@pytest.fixture(scope="session")
def migrated_site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("migrated")) as site:
        site.run("migrate")
        yield site


@pytest.fixture
def site(tmp_path, migrated_site):
    with Site(tmp_path / "site", like=migrated_site) as site:
        yield site


@pytest.fixture(scope="module")
def module_site(tmp_path_factory, migrated_site):
    """For a file whose tests can share one running server."""
    with Site(tmp_path_factory.mktemp("site"), like=migrated_site) as site:
        yield site
