"""The `kebivo` command, which is also `manage.py`."""

import gc
import io
import os
import sys

from django.core.exceptions import ImproperlyConfigured

USAGE = """\
usage: kebivo COMMAND [options]

  serve           run the web server and the worker
  apply           create or update what a set-up file names
  create_token    make a token for a project
  import_reports  load past questions from CSV or JSON Lines
  export_reports  write out a project's reports
  route_backlog   give open gaps to the owners of their closest notes
  audit_kb        audit a folder of notes, or the knowledge bases that are set up
  coverage        show which past questions the notes can answer
  send_digest     post the latest audit's digest
  accept_backlog  keep today's findings listed, and out of the lights
  check_judge     try the LLM that judges, with made-up text
  qcluster        run the worker alone
  backup          copy the database and its key to a file
  restore         bring a backup back, also into another kind of database
  erase           remove what one user or conversation said
  changepassword  set a person's password

`kebivo COMMAND --help` shows its options, and `kebivo help --commands` lists Django's commands too."""
MAKE_NO_INSTALLATION = {"audit_kb", "coverage", "backup", "check_judge", "erase", "changepassword"}


def main() -> None:
    # A host's own Django project may have set the variable for itself, as cron tables often do.
    os.environ["DJANGO_SETTINGS_MODULE"] = "kebivo.settings"
    # Under cron the locale is often plain ASCII.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    gc.disable()  # what start-up makes lives to the end, so looking for cycles in it only costs time
    import django
    from django.conf import settings
    from django.core.management import execute_from_command_line

    from kebivo import environment

    environment.may_create_files = MAKE_NO_INSTALLATION.isdisjoint(sys.argv[1:2])
    if sys.argv[1:] in (["--version"], ["version"]):
        from importlib.metadata import version

        print(f"Kebivo {version('kebivo')}")
        return
    if sys.argv[1:] in ([], ["help"], ["--help"], ["-h"]):
        print(USAGE)
        return
    try:
        settings.INSTALLED_APPS  # noqa: B018  Django would hide a bad setting behind "Unknown command".
    except ImproperlyConfigured as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    django.setup()
    gc.freeze()
    gc.enable()
    try:
        execute_from_command_line(["kebivo", *sys.argv[1:]])
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()  # or Python would walk every object once more as it exits
