"""Reads a knowledge base's git history, where it has one."""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Collection
from datetime import datetime
from pathlib import Path
from typing import Any

from knowledge.formats.converters import NOTE_ENDINGS
from knowledge.sources.base import Commit, Dates, FileChange, History
from knowledge.sources.git_dates import Trace, dated_commit

TIMEOUT_SECONDS = 60
# Cron's PATH may be empty, and its user is often not the repository's owner. Reading history runs none of its hooks.
_GIT = ["git", "-c", "safe.directory=*", "-c", "core.fsmonitor=false", "-c", "log.showSignature=false"]
_CHANGES = ["--name-status", "-M", "--relative", "-z"]


def git(root: str, *arguments: str, index: str = "") -> str | None:
    """The command's output, or None where there is no git or no repository."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment |= {"GIT_OPTIONAL_LOCKS": "0", "PATH": os.environ.get("PATH") or os.defpath}
    if index:
        environment["GIT_INDEX_FILE"] = index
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


def _edits_since(root: str, revision: str) -> str | None:
    """`git diff` rewrites the index even without optional locks, so it gets a copy."""
    if (found := git(root, "rev-parse", "--git-path", "index")) is None:
        return None
    try:
        with tempfile.TemporaryDirectory() as folder:
            index, copy = Path(root, found.removesuffix("\n")), Path(folder, "index")
            if index.exists():
                shutil.copy2(index, copy)  # git tells by the index's own time which entries it can trust
            return git(root, "diff", revision, *_CHANGES, "--no-ext-diff", "--", index=str(copy))
    except OSError:
        return None


def uncommitted(root: str) -> list[FileChange]:
    changed = _edits_since(root, "HEAD") or ""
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


def last_changes(root: str, paths: Collection[str], memo: Any) -> Dates:
    """An edit that isn't committed yet counts as made now. A shallow clone can't tell how old anything is."""
    answer = (git(root, "rev-parse", "--is-shallow-repository", "HEAD") or "").split()
    if answer[:1] != ["false"]:
        return Dates({})
    trace = Trace(paths)
    edits = _edits_since(root, answer[1])
    trace.go_back([dated_commit(int(time.time()), (edits or "").split("\0"))])
    committed = None if edits is None else _committed_times(root, trace.paths.keys(), answer[1], memo)
    if committed is None:
        return Dates({}, problem="git's history could not be read")
    times = {path: at for old_path, path in trace.paths.items() if (at := committed[old_path])}
    return Dates(times | trace.times, {"head": answer[1], "times": committed})


def _committed_times(root: str, paths: Collection[str], head: str, memo: Any) -> dict[str, int] | None:
    """0 where no commit proves anything. Only the commits since the memo are read, if it knows the other notes."""
    if memo and (memo["head"] == head or git(root, "merge-base", "--is-ancestor", memo["head"], head) is not None):
        trace = Trace(paths) if memo["head"] == head else _traced(root, paths, f"{memo['head']}..{head}")
        if trace and trace.paths.keys() <= memo["times"].keys():
            earlier = {path: memo["times"][old_path] for old_path, path in trace.paths.items()}
            return {path: max(trace.times.get(path, 0), earlier.get(path, 0)) for path in paths}
    trace = _traced(root, paths, head)
    return {path: trace.times.get(path, 0) for path in paths} if trace else None


def _traced(root: str, paths: Collection[str], revisions: str) -> Trace | None:
    """By the authors' dates, which a rebase leaves alone."""
    options = ["--format=%x01%at", "--date-order", "--root", "--no-follow", *_CHANGES]
    # Looking for renames among images is slow, and fails where a clone has left them out.
    endings = sorted({*NOTE_ENDINGS, *(Path(path).suffix.lower() for path in paths)})
    if (logged := git(root, "log", revisions, *options, "--", *(f":(icase)*{each}" for each in endings))) is None:
        return None
    entries = (entry.split("\0") for entry in f"\0{logged}".split("\0\x01")[1:])
    trace, now = Trace(paths), int(time.time())
    trace.go_back(dated_commit(min(int(at or 0), now), fields) for at, *fields in entries)
    return trace


class GitHistory(History):
    name = "git"

    def __init__(self, root: str) -> None:
        self.root = root

    def last_changes(self, paths: Collection[str], memo: Any = None) -> Dates:
        return last_changes(self.root, paths, memo)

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
