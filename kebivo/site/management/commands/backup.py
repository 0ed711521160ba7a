from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.db import connection

from kebivo.core.database import check_secret_key, database_exists, whereabouts
from kebivo.core.management.base import KebivoCommand
from kebivo.lib.errors import Refusal
from kebivo.site.backups.backup import back_up
from kebivo.site.backups.drafts import clean_up_when_terminated


class Command(KebivoCommand):
    help = "Writes a consistent copy of the database, with the secret key, while Kebivo runs."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *, file: Path, **options: Any) -> None:
        if not (database_exists() and "core_installation" in connection.introspection.table_names()):
            raise Refusal(f"There is nothing to back up {whereabouts()}.")
        check_secret_key()
        clean_up_when_terminated()
        if kept := back_up(file):
            self.stderr.write(
                f"{file} was a backup of another installation than this one {whereabouts()}. It is kept as {kept}."
            )
        self.stdout.write(f"Backed up to {file}. It holds the secret key, so keep it private.")
