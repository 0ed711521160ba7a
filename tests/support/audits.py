import base64
import os
import subprocess
from datetime import UTC, datetime

import pytest

from audit.context import Audit
from audit.running import run_audit
from knowledge.models import KnowledgeBase

NOW = datetime(2026, 6, 2, 5, tzinfo=UTC)
FRESH = "---\nversion: 1\nstatus: active\nupdated: 2026-05-20\n---\n"


class Handbook:
    def __init__(self, folder, row):
        self.folder, self.row = folder, row
        folder.mkdir()

    def write(self, files):
        for name, content in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            data = base64.b64decode(content["base64"]) if isinstance(content, dict) else content
            (self.folder / name).write_bytes(data if isinstance(data, bytes) else data.encode())
        return self

    def set(self, **fields):
        KnowledgeBase.objects.filter(pk=self.row.pk).update(**fields)
        self.row.refresh_from_db()
        return self

    def audit(self, checks="notes", *, now=NOW, is_dry=False):
        outcome = run_audit(Audit(knowledge_base=self.row, now=now, is_dry=is_dry), checks.split(","))
        assert not any(result.crash for result in outcome.results.values())
        return outcome

    def git(self, *args, author="Pat Example"):
        identity = ["-c", f"user.name={author}", "-c", "user.email=someone@example.com"]
        dates = dict.fromkeys(["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"], "2026-06-01T12:00:00Z")
        env = {**os.environ, **dates, "GIT_CONFIG_GLOBAL": os.devnull}
        subprocess.run(["git", *identity, *args], cwd=self.folder, env=env, check=True, capture_output=True)

    def commit(self, author="Pat Example"):
        for args in (["init"], ["add", "-A"], ["commit", "-m", "Change"]):
            self.git(*args, author=author)
        return self


@pytest.fixture
def handbook(tmp_path, hr):
    folder = tmp_path / "handbook"
    return Handbook(folder, KnowledgeBase.objects.create(name="handbook", path=str(folder), team=hr))
