"""Reads a knowledge base's git history, where it has one."""

import os
import subprocess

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
