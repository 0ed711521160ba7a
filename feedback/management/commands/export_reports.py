from argparse import ArgumentParser
from typing import Any

from feedback.gaps.transfer.exporting import FORMATS
from kebivo.core.management.base import KebivoCommand, find_project


class Command(KebivoCommand):
    help = "Writes every report of a project to standard output."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--format", choices=list(FORMATS), default="jsonl")

    def handle(self, *, project: str, format: str, **options: Any) -> None:
        for line in FORMATS[format](find_project(project)):
            self.stdout.write(line)
        self.stdout.flush()
