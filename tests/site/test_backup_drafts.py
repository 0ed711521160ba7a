import signal
import subprocess

import pytest

from kebivo.site.backups.drafts import BACKUP, draft_folder
from tests.support.site import KEBIVO

INTERRUPTED_RESTORE = """
import os
from django.core.management import call_command
from kebivo.site.backups import restore
restore._load = lambda *args: os.kill(os.getpid(), {signal})
call_command("restore", "kebivo.backup", force=True)
"""


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_killed_restore_leaves_no_copy_of_the_key(site, ending):
    site.apply(teams=[{"name": "hr"}])
    site.run("backup", "kebivo.backup")
    key = (site.data / "secret_key").read_bytes()
    code = f"exec({INTERRUPTED_RESTORE.format(signal=int(ending))!r}, {{}})"

    ended = subprocess.run([KEBIVO, "shell", "-v", "0", "-c", code], env=site.env, cwd=site.folder)

    assert ended.returncode == (-ending if ending == signal.SIGKILL else 128 + ending)
    assert [file.name for file in site.data.rglob("*") if file.is_file() and key in file.read_bytes()] == ["secret_key"]
    if ending == signal.SIGKILL:
        site.serve("--no-worker")
    assert not list(site.data.glob(".restore-*"))


def test_a_draft_removes_those_that_were_abandoned_and_none_in_use(tmp_path):
    (tmp_path / f"{BACKUP}killed").mkdir()
    (tmp_path / f"{BACKUP}killed" / "draft").touch()

    with draft_folder(tmp_path, BACKUP) as first, draft_folder(tmp_path, BACKUP) as second:
        assert set(tmp_path.iterdir()) == {first, second}
