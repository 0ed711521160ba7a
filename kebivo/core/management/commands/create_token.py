from argparse import ArgumentParser
from typing import Any

from kebivo.core.management.base import KebivoCommand, find_project
from kebivo.core.models import Scope
from kebivo.core.tokens import create_token


class Command(KebivoCommand):
    help = "Makes a token for a project and prints it. It can't be shown again."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument(
            "--scope", action="append", default=[], help=f"required, and repeatable: {', '.join(Scope.values)}"
        )
        parser.add_argument("--name", default="", help="who or what will use it")

    def handle(self, *, project: str, scope: list[str], name: str, **options: Any) -> None:
        _, secret = create_token(find_project(project), scopes=scope, name=name[:100])
        self.stdout.write(secret)
