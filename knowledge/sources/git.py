"""Reads a knowledge base's git history, where it has one."""

import os
import subprocess
from datetime import datetime

from knowledge.sources.base import Commit, FileChange, History

TIMEOUT_SECONDS = 60
# Cron's PATH may be empty, and its user is often not the repository's owner. Reading history runs none of its hooks.
_GIT = ["git", "-c", "safe.directory=*", "-c", "core.fsmonitor=false", "-c", "log.showSignature=false"]
_CHANGES = ["--name-status", "-M", "--relative", "-z"]


def git(root: str, *arguments: str) -> str | None:
    """The command's output, or None where there is no git or no repository."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment |= {"GIT_OPTIONAL_LOCKS": "0", "PATH": os.environ.get("PATH") or os.defpath}
    try:
        done = subprocess.run(
            [*_GIT, *arguments], cwd=root, env=environment, capture_output=True, timeout=TIMEOUT_SECONDS, check=True
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.decode(errors="replace")


def head(root: str) -> str:
    """Empty unless git tracks this folder."""
    if not (git(root, "log", "-1", "--format=%H", "--", ".") or "").strip():
        return ""
    return (git(root, "rev-parse", "HEAD") or "").strip()


def commits(root: str, *limits: str) -> list[Commit] | None:
    """Newest first. None if git can't answer."""
    logged = git(root, "log", "--format=%x01%an%x00%ae", *_CHANGES, *limits, "--", ".")
    if logged is None:
        return None
    entries = (entry.split("\0") for entry in logged.split("\x01")[1:])
    return [Commit(name, email, _file_changes(fields)) for name, email, *fields in entries]


def uncommitted(root: str) -> list[FileChange]:
    changed = git(root, "diff", "HEAD", *_CHANGES, "--no-ext-diff") or ""
    untracked = git(root, "ls-files", "--others", "--exclude-standard", "-z") or ""
    return _file_changes(changed.split("\0")) + [FileChange("A", path) for path in untracked.split("\0") if path]


def renames(root: str) -> list[tuple[str, str]]:
    """Those of the last thousand commits with a rename, oldest first, then the staged ones."""
    logged = git(root, "log", "-1000", "--reverse", "--format=", "--diff-filter=R", *_CHANGES)
    if logged is None:
        return []
    staged = git(root, "diff", "--cached", "--diff-filter=R", *_CHANGES) or ""
    return [(change.old_path, change.path) for change in _file_changes((logged + staged).split("\0"))]


def _file_changes(fields: list[str]) -> list[FileChange]:
    """Each status is followed by its path, or by two paths for a rename or a copy."""
    changes, rest = [], iter(fields)
    for status in rest:
        if letter := status.strip()[:1]:
            origin = next(rest) if letter in "RC" else ""
            changes.append(FileChange(letter, next(rest), origin if letter == "R" else ""))
    return changes


class GitHistory(History):
    def __init__(self, root: str) -> None:
        self.root = root

    def head(self) -> str:
        return head(self.root)

    def commits_after(self, head: str) -> list[Commit] | None:
        return commits(self.root, f"{head}..HEAD")

    def commits_between(self, since: datetime, until: datetime | None) -> list[Commit] | None:
        limits = [f"--since={since.isoformat()}"]
        if until:
            limits.append(f"--until={until.isoformat()}")
        return commits(self.root, *limits)

    def uncommitted(self) -> list[FileChange]:
        return uncommitted(self.root)

    def renames(self) -> list[tuple[str, str]]:
        return renames(self.root)
