"""Reads a knowledge base's git history, where it has one."""

import os
import subprocess
from typing import NamedTuple

TIMEOUT_SECONDS = 60
# Cron's PATH may be empty, and its user is often not the repository's owner. Reading history runs none of its hooks.
_GIT = ["git", "-c", "safe.directory=*", "-c", "core.fsmonitor=false", "-c", "log.showSignature=false"]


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


def renames(root: str) -> list[tuple[str, str]]:
    """Old and new paths, oldest first: those of the last thousand commits with a rename, then the staged ones."""
    options = ["-M", "--diff-filter=R", "--name-status", "--relative", "-z"]
    logged = git(root, "log", "-1000", "--reverse", "--format=", *options)
    if logged is None:
        return []
    fields = (logged + (git(root, "diff", "--cached", *options) or "")).split("\0")
    return list(zip(fields[1::3], fields[2::3], strict=False))


class Commit(NamedTuple):
    name: str
    email: str
    files: list[tuple[str, str, str]]
    """Git's letter for the change, the path, and a renamed file's old path."""


def head(root: str) -> str:
    """Empty unless git tracks this folder."""
    return (git(root, "log", "-1", "--format=%H", "--", ".") or "").strip() and (
        git(root, "rev-parse", "HEAD") or ""
    ).strip()


def _files(fields: list[str]) -> list[tuple[str, str, str]]:
    files, rest = [], iter(fields)
    for status in rest:
        if letter := status.strip()[:1]:
            old = next(rest) if letter in "RC" else ""
            files.append((letter, next(rest), old if letter == "R" else ""))
    return files


def commits(root: str, *limits: str) -> list[Commit] | None:
    """Newest first. None if git can't answer, as when the history has been rewritten."""
    logged = git(root, "log", "--format=%x01%an%x00%ae", "--name-status", "-M", "--relative", "-z", *limits, "--", ".")
    if logged is None:
        return None
    return [
        Commit(name, email, _files(rest))
        for name, email, *rest in (entry.split("\0") for entry in logged.split("\x01")[1:])
    ]


def uncommitted(root: str) -> list[tuple[str, str, str]]:
    changed = _files(
        (git(root, "diff", "HEAD", "--name-status", "-M", "--relative", "-z", "--no-ext-diff") or "").split("\0")
    )
    untracked = (git(root, "ls-files", "--others", "--exclude-standard", "-z") or "").split("\0")
    return changed + [("A", path, "") for path in untracked if path]
