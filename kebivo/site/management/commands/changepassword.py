from typing import Any

from django.contrib.auth.management.commands import changepassword

from kebivo.core.management.base import KebivoCommand


class Command(KebivoCommand, changepassword.Command):
    help = "Sets the password of the person with this email address."
    needs_installation = True
    requires_migrations_checks = False

    def handle(self, *args: Any, username: str | None, **options: Any) -> Any:
        return super().handle(*args, username=(username or "").strip().lower(), **options)
