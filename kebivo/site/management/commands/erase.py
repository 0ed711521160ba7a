from argparse import ArgumentParser
from typing import Any

from kebivo.core.database import whereabouts
from kebivo.core.management.base import KebivoCommand
from kebivo.lib.errors import Refusal
from kebivo.lib.text import count
from kebivo.site.erasure import erase


class Command(KebivoCommand):
    help = "Removes what one user or conversation said, from everywhere in the database. Counts stay."
    needs_installation = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        who = parser.add_mutually_exclusive_group(required=True)
        who.add_argument("--user-reference", default="", metavar="REFERENCE")
        who.add_argument("--conversation", default="", metavar="ID")
        parser.add_argument("--dry-run", action="store_true", help="only count")

    def handle(self, *, user_reference: str, conversation: str, dry_run: bool, **options: Any) -> None:
        if not (user_reference + conversation).strip():
            raise Refusal("The reference is empty.")
        reports, runs, events, tests = erase(
            user=user_reference.strip(), conversation=conversation.strip(), is_dry=dry_run
        )
        self.stdout.write(
            f"{'Would erase' if dry_run else 'Erased'} {count(reports, 'report')}, {count(runs, 'pipeline run')} "
            f"and {count(events, 'message or finding', 'messages or findings')}."
        )
        if not (reports or runs or events):
            self.stderr.write(f"Nothing that is stored here has that reference {whereabouts()}.")
        if tests:
            self.stdout.write(
                f"With them goes the question of {count(tests, 'behaviour test')}, so it isn't asked again."
            )
