from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import connection

from kebivo.core.database import check_secret_key, database_exists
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
            raise Refusal(f"There is nothing to back up (data folder: {settings.DATA_DIR}).")
        check_secret_key()
        clean_up_when_terminated()
        back_up(file)
        self.stdout.write(f"Backed up to {file}. It holds the secret key, so keep it private.")
