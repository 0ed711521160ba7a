from argparse import ArgumentParser
from typing import Any

from audit import backlog
from audit.management.base import AuditCommand
from kebivo.lib.errors import Refusal
from kebivo.lib.text import count
from knowledge.models import KnowledgeBase


class Command(AuditCommand):
    help = "Accepts a knowledge base's open findings as a backlog: they stay listed, and only new ones light up."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", help="a knowledge base that is set up")
        parser.add_argument("--undo", action="store_true", help="take back the latest acceptance")
        parser.add_argument("--dry-run", action="store_true", help="only say how many findings it would change")

    def handle(self, *, name: str, undo: bool, dry_run: bool, **options: Any) -> None:
        [knowledge_base] = self.choose(name, self.all_set_up())
        self.stdout.write(_undo(knowledge_base, dry_run) if undo else _accept(knowledge_base, dry_run))


def _accept(knowledge_base: KnowledgeBase, is_dry: bool) -> str:
    if not knowledge_base.runs.filter(problem="").exists():
        raise Refusal(f"{knowledge_base} has not been audited yet. Run `kebivo audit_kb {knowledge_base}` first.")
    if is_dry:
        return f"Would accept {count(backlog.acceptable(knowledge_base).count(), 'finding')} of {knowledge_base}."
    return f"Accepted {count(backlog.accept_backlog(knowledge_base, by=None), 'finding')} of {knowledge_base}."


def _undo(knowledge_base: KnowledgeBase, is_dry: bool) -> str:
    if not (acceptances := backlog.acceptances(knowledge_base)):
        raise Refusal(f"{knowledge_base} has no backlog.")
    at, number = acceptances[0]
    if is_dry:
        return f"Would take {count(number, 'finding')} out of the backlog of {knowledge_base}."
    number = backlog.undo_acceptance(knowledge_base, at, by=None)
    return f"Took {count(number, 'finding')} out of the backlog of {knowledge_base}."
