"""Which commit last changed each note's text. A commit that touches most notes, such as an import, says nothing."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from knowledge.sources.base import FileChange

ALWAYS_FEW = 3
"""So many notes can be edited by hand in one commit, however few there are in all."""


class DatedCommit(NamedTuple):
    time: int
    files: list[FileChange]
    """A rename that leaves the text alone is in `moves` only."""
    moves: dict[str, str]
    """From a new path to the old one."""


class Trace:
    """Follows today's notes back through commits, which come newest first."""

    def __init__(self, paths: Collection[str]) -> None:
        self.total = len(paths)
        self.paths = {path: path for path in paths}
        """From a note's path before the commits that were met, to today's. Those added since are left out."""
        self.times: dict[str, int] = {}

    def go_back(self, commits: Iterable[DatedCommit]) -> None:
        for commit in commits:
            touched = [change for change in commit.files if change.path in self.paths and change.letter != "D"]
            if not self._is_sweeping(touched):
                for change in touched:
                    path = self.paths[change.path]
                    self.times[path] = max(commit.time, self.times.get(path, 0))
            for change in commit.files:
                if change.letter in "AD":  # any earlier file of that name was another note
                    self.paths.pop(change.path, None)
            moved = {old: self.paths.pop(new) for new, old in commit.moves.items() if new in self.paths}
            self.paths |= moved

    def _is_sweeping(self, touched: list[FileChange]) -> bool:
        """It wrote most of today's notes, or rewrote most of those that there were."""
        rewritten = sum(change.letter != "A" for change in touched)
        return len(touched) > max(ALWAYS_FEW, self.total / 2) or rewritten > max(ALWAYS_FEW, len(self.paths) / 2)


def dated_commit(time: int, fields: list[str]) -> DatedCommit:
    """From git's `--name-status -z`, where a rename's status says how alike the two files are."""
    commit, rest = DatedCommit(time, [], {}), iter(fields)
    for status in filter(None, map(str.strip, rest)):
        path = next(rest)
        if status.startswith("R"):
            old_path, path = path, next(rest)
            commit.moves[path] = old_path
        if status != "R100":
            commit.files.append(FileChange(status[0], path))
    return commit
