"""Loads fixtures/ into the installation, for `serve --demo`. Loading it again adds nothing."""

import io
import shutil

from django.conf import settings
from django.core.management import call_command

from kebivo.site.setup_file.apply import apply_file


def load_demo() -> None:
    # A copy, so that people can edit the demo's files and nothing is written into the package.
    folder = settings.DATA_DIR / "demo"
    if not folder.exists():
        shutil.copytree(settings.FIXTURES_DIR, folder)
        apply_file(folder / "setup.yaml")
    call_command("import_reports", "demo", str(folder / "questions.csv"), stdout=io.StringIO(), stderr=io.StringIO())
