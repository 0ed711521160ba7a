from argparse import ArgumentParser
from datetime import datetime
from pathlib import Path
from typing import Any

from kebivo.core.database import whereabouts
from kebivo.core.management.base import KebivoCommand
from kebivo.site.backups.drafts import clean_up_when_terminated
from kebivo.site.backups.restore import restore


class Command(KebivoCommand):
    help = "Restores a backup, from either kind of database into either kind. Stop Kebivo first."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--force", action="store_true", help="replace the data that the database has")

    def handle(self, *, file: Path, force: bool, **options: Any) -> None:
        clean_up_when_terminated()
        made_at = datetime.fromisoformat(restore(file, force=force))
        self.stdout.write(f"Restored the backup of {made_at:%Y-%m-%d %H:%M} UTC {whereabouts()}.")
