"""Lists a knowledge base's files. Nothing is opened, and no link out of the folder is followed."""

import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

NOTE_ENDINGS = (".md", ".markdown", ".mdx")
# A file can change again within one tick of its clock, so a stamp this young proves nothing.
SETTLED_AFTER_NS = 2_000_000_000


@dataclass
class Listing:
    root: str
    is_ignored: Callable[[str], bool]
    files: list[str] = field(default_factory=list)
    """Everything that a link may point at, hidden and ignored files included."""
    folders: list[str] = field(default_factory=list)
    watched: dict[str, str] = field(default_factory=dict)
    """The files that are neither hidden nor ignored, each with a stamp that changes when it does."""
    unreadable: dict[str, str] = field(default_factory=dict)
    names_on_disk: dict[str, str] = field(default_factory=dict)
    """For the rare name that isn't valid Unicode."""

    def on_disk(self, path: str) -> str:
        return self.names_on_disk.get(path) or f"{self.root}/{path}"


def is_note_name(path: str) -> bool:
    return path.lower().endswith(NOTE_ENDINGS)


def is_under(path: str, folder: str) -> bool:
    folder = folder.removeprefix("./").strip("/").casefold()
    return folder in ("", ".") or f"{path.casefold()}/".startswith(f"{folder}/")


def list_files(root: Path, *, ignore: Sequence[str]) -> Listing:
    """`ignore` has patterns as in a .gitignore file."""
    is_ignored = _matcher(ignore)
    listing = Listing(str(root.resolve()), is_ignored)
    waiting, settled = [(listing.root, "", True)], time.time_ns() - SETTLED_AFTER_NS
    while waiting:
        folder, prefix, is_watched = waiting.pop()
        try:
            entries = list(os.scandir(folder))
        except OSError as error:
            if not prefix:
                raise
            if is_watched:
                listing.unreadable[prefix[:-1]] = f"is a folder that can't be opened ({error.strerror})"
            continue
        for entry in entries:
            path = prefix + entry.name
            if not entry.path.isascii() and (shown := os.fsencode(path).decode(errors="replace")) != path:
                listing.names_on_disk[path := shown] = entry.path
            watch = is_watched and entry.name[0] != "."
            if entry.is_dir(follow_symlinks=False):
                listing.folders.append(path)
                if entry.name != ".git":
                    waiting.append((entry.path, f"{path}/", watch and not is_ignored(f"{path}/")))
            else:
                _add_file(listing, entry, path, settled if watch and not is_ignored(path) else None)
    return listing


def _add_file(listing: Listing, entry: os.DirEntry[str], path: str, settled: int | None) -> None:
    try:
        if not entry.is_file():
            return
        listing.files.append(path)
        if settled is None or (entry.is_symlink() and not Path(entry.path).resolve().is_relative_to(listing.root)):
            return
        status = entry.stat()
    except OSError:
        return  # deleted meanwhile, or a loop of links
    is_settled = status.st_ctime_ns < settled
    listing.watched[path] = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}" if is_settled else ""


def _matcher(patterns: Sequence[str]) -> Callable[[str], bool]:
    if not patterns:
        return lambda path: False
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(pattern.removeprefix("./") for pattern in patterns).match_file
