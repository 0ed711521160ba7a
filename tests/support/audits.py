import base64
import json
import os
import subprocess
import uuid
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

    def log(self, *records, name="sales/log.jsonl"):
        """Appends to a transcript, which is dated within the day before NOW."""
        logs = self.folder.with_name("logs")
        (logs / name).parent.mkdir(parents=True, exist_ok=True)
        with (logs / name).open("a") as file:
            file.writelines((each if isinstance(each, str) else json.dumps(each)) + "\n" for each in records)
        os.utime(logs / name, (NOW.timestamp() - 3600,) * 2)
        return self.set(activity=[{"path": str(logs)}], mounted_at=["/srv/kb"])

    def codes(self, checks="rules,drift", **options):
        return sorted(flag.code for flag in self.audit(checks, **options).flags)

    def git(self, *args, author="Pat Example", at="2026-06-01T12:00:00Z"):
        identity = ["-c", f"user.name={author}", "-c", "user.email=someone@example.com"]
        dates = dict.fromkeys(["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"], at)
        env = {**os.environ, **dates, "GIT_CONFIG_GLOBAL": os.devnull}
        subprocess.run(["git", *identity, *args], cwd=self.folder, env=env, check=True, capture_output=True)

    def commit(self, author="Pat Example", at="2026-06-01T12:00:00Z"):
        for args in (["init"], ["add", "-A"], ["commit", "-m", "Change"]):
            self.git(*args, author=author, at=at)
        return self


@pytest.fixture
def handbook(tmp_path, hr):
    folder = tmp_path / "handbook"
    return Handbook(folder, KnowledgeBase.objects.create(name="handbook", path=str(folder), team=hr))


def message(text, *, id=None, agent="sales", role="assistant", time="2026-06-01T12:00:00Z", session="s"):
    fields = {"agent": agent, "role": role, "time": time, "session": session, "text": text}
    return {"id": id or uuid.uuid4().hex, "type": "message", **fields}
