import os
import sys
from difflib import get_close_matches
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.db import Error

from kebivo.core.database import explain_fault, holds_data, prepare_database, whereabouts
from kebivo.core.models import Project
from kebivo.lib.errors import Refusal


class KebivoCommand(BaseCommand):
    """Prepares the database, and turns a mistake into one line and a non-zero exit."""

    requires_system_checks: list[str] = []
    suppressed_base_arguments = {"--version", "--settings", "--pythonpath", "--no-color", "--force-color"}
    needs_database = True
    needs_installation = False
    """For a command that would seem to succeed on an empty database."""
    failure_status = 1

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            if self.needs_installation and not holds_data():
                raise Refusal(f"Kebivo has no data here {whereabouts()}. Check KEBIVO_DATA_DIR and DATABASE_URL.")
            if self.needs_database:
                prepare_database()
            return super().execute(*args, **options)
        except BrokenPipeError:
            # The reader, such as `head`, has had enough. Python would complain again as it flushes at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(141)
        except Refusal as error:
            raise CommandError(str(error), returncode=self.failure_status) from error
        except Error as error:
            raise CommandError(explain_fault(error), returncode=self.failure_status) from error
        except OSError as error:
            cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
            raise CommandError(cause, returncode=self.failure_status) from error


def find_project(name: str) -> Project:
    if project := Project.objects.filter(name=name).first():
        return project
    nearest = get_close_matches(name, Project.objects.values_list("name", flat=True), n=1)
    hint = f"Did you mean {nearest[0]!r}?" if nearest else "Add it in the console or with `kebivo apply`."
    raise Refusal(f"There is no project {name!r} {whereabouts()}. {hint}")
