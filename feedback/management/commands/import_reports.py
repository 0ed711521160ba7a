from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from feedback.gaps.transfer.importing import import_reports
from kebivo.core.management.base import KebivoCommand, find_project
from kebivo.lib.errors import Refusal
from kebivo.lib.text import count

MAX_BYTES = 500 * 1024 * 1024
ORDERS = {"day-first": True, "month-first": False}


class Command(KebivoCommand):
    help = "Imports past questions from CSV or JSON Lines. Nobody is notified, and no row is added twice."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("file", type=Path)
        parser.add_argument("--dates", choices=list(ORDERS), default="", help="how to read a date like 03/04/2026")

    def handle(self, *, project: str, file: Path, dates: str, **options: Any) -> None:
        target = find_project(project)
        if file.stat().st_size > MAX_BYTES:
            raise Refusal(f"{file} is over 500 MB. Split it, and import the parts.")
        result = import_reports(target, file.read_bytes(), day_first=ORDERS.get(dates), progress=self.show_progress)
        if result.skipped_columns:
            self.stdout.write(f"Skipped columns: {', '.join(map(repr, result.skipped_columns))}")
        self.stdout.write(f"Imported {count(result.added, 'report')}; {result.known:,} already there.")
        if result.model_problem:
            self.stderr.write(f"{result.model_problem} Questions were grouped by wording; a worker catches up later.")
        for problem in result.problems:
            self.stderr.write(f"{file}, {problem}")
        if result.problems:
            raise Refusal(f"{count(len(result.problems), 'row')} left out. Mend the file and import it again.")

    def show_progress(self, done: int, total: int) -> None:
        self.stderr.write(f"{done:,} of {total:,} rows", str, "\r" if self.stderr.isatty() and done < total else "\n")
