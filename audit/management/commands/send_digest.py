import sys
from argparse import ArgumentParser
from typing import Any

from django.utils import timezone

from audit.management.base import AuditCommand
from kebivo.lib.errors import Refusal


class Command(AuditCommand):
    help = "Posts the latest audit's digest now."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", nargs="?", help="a knowledge base; by default, all that have a digest")

    def handle(self, *, name: str | None, **options: Any) -> None:
        chosen, has_failed = self.choose(name, self.all_set_up()), False
        for knowledge_base in [each for each in chosen if each.digest_to.exists()] or chosen:
            try:
                self.send_digest(knowledge_base, timezone.now())
                self.stdout.write(f"Posted the digest of {knowledge_base}.")
            except Refusal as refusal:
                self.stderr.write(str(refusal))
                has_failed = True
        if has_failed:
            sys.exit(self.failure_status)
