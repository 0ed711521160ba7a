"""PostgreSQL for the tests that need it whichever database the rest run on."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support.servers import free_port

needs_postgres = pytest.mark.skipif(
    not os.environ.get("KEBIVO_TEST_POSTGRES"), reason="KEBIVO_TEST_POSTGRES isn't set."
)


class OwnServer:
    """One that a test may stop."""

    def __init__(self, programs, folder):
        self.programs, self.folder, self.port = programs, Path(folder), free_port()
        self.url = f"postgres://postgres@127.0.0.1:{self.port}/postgres"
        self.user = "postgres" if os.getuid() == 0 else None  # it refuses to run as root
        if self.user:
            shutil.chown(folder, self.user)
        self._run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync")

    def _run(self, program, *args, check=True):
        command = [self.programs / program, "-D", self.folder / "data", *args]
        subprocess.run(command, user=self.user, cwd=self.folder, check=check, stdout=subprocess.DEVNULL)

    def start(self):
        options = f"-p {self.port} -k {self.folder} -c listen_addresses=127.0.0.1"
        self._run("pg_ctl", "-l", self.folder / "log", "-w", "-o", options, "start")

    def crash(self):
        self._run("pg_ctl", "-m", "immediate", "stop", check=False)


@pytest.fixture
def own_postgres():
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), *filter(None, [shutil.which("initdb")])]
    if not found:
        pytest.skip("PostgreSQL's initdb isn't installed.")
    with tempfile.TemporaryDirectory() as folder:
        server = OwnServer(Path(found[-1]).parent, folder)
        server.start()
        yield server
        server.crash()
