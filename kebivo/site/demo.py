"""Loads fixtures/ into the installation, for `serve --demo`. Loading it again adds nothing."""

import io
import shutil

from django.conf import settings
from django.core.management import call_command
from django.utils import timezone

from audit.context import Audit
from audit.running import run_audit
from kebivo.site.setup_file.apply import apply_file
from knowledge.models import KnowledgeBase


def load_demo() -> None:
    # A copy, so that people can edit the demo's files and nothing is written into the package.
    folder = settings.DATA_DIR / "demo"
    if not folder.exists():
        shutil.copytree(settings.FIXTURES_DIR, folder)
        apply_file(folder / "setup.yaml")
        run_audit(Audit(knowledge_base=KnowledgeBase.objects.get(name="handbook"), now=timezone.now(), is_dry=False))
    call_command("import_reports", "demo", str(folder / "questions.csv"), stdout=io.StringIO(), stderr=io.StringIO())
