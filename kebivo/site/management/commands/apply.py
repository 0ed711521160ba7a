import shlex
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from feedback.gaps.backlog.hints import projects_with_a_backlog
from kebivo.core.management.base import KebivoCommand
from kebivo.site.setup_file.apply import apply_file


class Command(KebivoCommand):
    help = "Creates or updates what a set-up file names, all or nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--dry-run", action="store_true", help="show what would change")
        parser.add_argument("--force", action="store_true", help="overwrite edits made in the console")

    def handle(self, *, file: Path, dry_run: bool, force: bool, **options: Any) -> None:
        warnings: list[str] = []
        lines = apply_file(file, dry_run=dry_run, force=force, warn=warnings.append)
        self.stdout.write("\n".join(lines) or "Nothing to change.")
        if dry_run and lines:
            self.stdout.write("That was a dry run: nothing was saved.")
        elif lines:
            for project in projects_with_a_backlog():
                command = shlex.join(["kebivo", "route_backlog", project.name, "--dry-run"])
                self.stderr.write(f"The fallback of {project} holds many gaps. To find their owners: {command}", str)
        for warning in warnings:
            self.stderr.write(f"Warning: {warning}")
