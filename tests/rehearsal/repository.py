"""The scratch copy of the notes, in git, with pretended dates on its commits and files."""

import os
import shutil
import subprocess
from datetime import timedelta


class Repository:
    def __init__(self, folder, material, clock):
        self.folder, self.clock, self.notes = folder, clock, dict(material.notes)
        left_out = shutil.ignore_patterns(".*", "_audit", "node_modules")
        shutil.copytree(material.folder, folder, ignore=left_out, copy_function=shutil.copyfile)
        for each in [folder, *folder.rglob("*/")]:  # the original may be read-only
            each.chmod(0o755)
        files = [file for file in folder.rglob("*") if file.is_file()]
        paths = [file.relative_to(folder).as_posix() for file in files]
        self._other_files = {path: "" for path in paths if path not in self.notes}
        then = clock.start - timedelta(30)
        self._git(then, "init", "--quiet")
        self._commit(paths, "Import the notes", "someone", then)

    @property
    def files(self):
        return self._other_files | self.notes

    def change(self, changes, message, author):
        """`changes` has each note's new text, or None to delete it."""
        changes = {path: text for path, text in changes.items() if self.notes.get(path) != text}
        for path, text in changes.items():
            if text is None:
                (self.folder / path).unlink()
                del self.notes[path]
            else:
                (self.folder / path).write_text(text, "utf-8")
                self.notes[path] = text
        if changes:
            self._commit(list(changes), message, author, self.clock.now)
        return bool(changes)

    def _commit(self, paths, message, author, at):
        for path in paths:
            if (self.folder / path).exists():
                os.utime(self.folder / path, (at.timestamp(), at.timestamp()))
        self._git(at, "add", "--all", "--", ".", ":(exclude)_audit")
        self._git(at, "-c", f"user.name={author}", "-c", "user.email=notes@example.com", "commit", "-qm", message)

    def _git(self, at, *arguments):
        env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        env |= dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), at.isoformat(timespec="seconds"))
        subprocess.run(["git", *arguments], cwd=self.folder, env=env, check=True)
