import gc
import sys
from argparse import ArgumentParser
from datetime import datetime
from pathlib import Path
from typing import Any

from django.utils import timezone

from audit.checks.table import CHECK_TITLES
from audit.context import Audit
from audit.management.base import AuditCommand
from audit.reporting.mail import tell_teams
from audit.reporting.terminal import FORMATS, unchecked_links
from audit.running import run_audit
from kebivo.lib.dates import NotADate, parse_moment
from kebivo.lib.errors import Refusal
from knowledge.formats.names import ENDINGS, format_names
from knowledge.sites.names import TITLES


class Command(AuditCommand):
    help = "Audits knowledge bases. Exits with 0 when no line is red, 1 when one is, and 2 when it couldn't run."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("what", nargs="?", metavar="NAME|FOLDER|URL", help="by default, all that are set up")
        parser.add_argument("--only", metavar="CHECKS", help=f"some of {','.join(CHECK_TITLES)}")
        parser.add_argument(
            "--activity",
            nargs="+",
            action="extend",
            type=Path,
            metavar="PATH",
            help="transcripts to use instead; implies --dry-run",
        )
        parser.add_argument("--now", metavar="TIME", help="replay a past day; implies --dry-run")
        parser.add_argument(
            "--required-fields",
            metavar="FIELDS",
            help="the front matter that notes must have, like title,owner, or none; implies --dry-run",
        )
        parser.add_argument("--site", choices=list(TITLES), help="the notes' generator; implies --dry-run")
        parser.add_argument("--formats", help=f"some of {','.join(ENDINGS)}; implies --dry-run")
        parser.add_argument("--unchecked", action="store_true", help="also list the links that can't be judged")
        parser.add_argument("--format", choices=list(FORMATS), default="text")
        parser.add_argument("--dry-run", action="store_true", help="store and write nothing")
        parser.add_argument("--send", action="store_true", help="post the digest at once")

    def handle(self, *, what: str | None, only: str | None, **options: Any) -> None:
        checks, moment, chosen = _checks(only), _moment(options["now"]), self.find(what)
        is_trial = moment or options["activity"] or options["site"] or options["required_fields"] is not None
        formats = format_names(options["formats"].split(",")) if options["formats"] else []
        is_dry = bool(options["dry_run"] or is_trial or formats or not chosen[0].pk)
        if is_dry and options["send"]:
            raise Refusal("--send posts a stored run, so it can't go with a folder, an address or a dry run.")
        if options["unchecked"] and (options["format"] != "text" or "notes" not in checks):
            raise Refusal("--unchecked needs text output and the notes check.")
        if missing := [path for path in options["activity"] or () if not path.exists()]:
            raise Refusal(f"There is no transcript or folder at {missing[0]}.")
        logs = [{"path": str(path.absolute())} for path in options["activity"]] if options["activity"] else None
        # The index is many small objects that live to the end; looking for cycles among them only costs time.
        gc.set_threshold(200_000, 50, 50)
        status = 0
        for knowledge_base in chosen:
            if options["required_fields"] is not None:
                knowledge_base.required_fields = _fields(options["required_fields"])
            knowledge_base.site = options["site"] or knowledge_base.site
            knowledge_base.formats = formats or knowledge_base.formats
            now = moment.replace(tzinfo=moment.tzinfo or knowledge_base.zone) if moment else timezone.now()
            audit = Audit(knowledge_base=knowledge_base, now=now, is_dry=is_dry, progress=self.show_progress)
            audit.is_replay, audit.activity = bool(moment), logs
            if options["format"] == "text" and len(chosen) > 1:
                self.stdout.write(f"== {knowledge_base}")
            status = max(status, self.audit_one(audit, checks, options))
        if not is_dry:
            tell_teams(timezone.now().astimezone(chosen[0].zone).date())
        if status:
            sys.exit(status)

    def audit_one(self, audit: Audit, checks: list[str], options: dict[str, Any]) -> int:
        try:
            outcome = run_audit(audit, checks)
            self.show_progress("")
            if options["unchecked"] and outcome.results["notes"].has_run:
                for line in unchecked_links(audit.index):
                    self.stdout.write(line)
            self.stdout.write(FORMATS[options["format"]](audit.knowledge_base.name, outcome))
            for remark in outcome.remarks:
                self.stderr.write(remark)
            if options["send"]:
                self.send_digest(audit.knowledge_base, timezone.now())
        except Refusal as refusal:
            self.stderr.write(str(refusal))
            return self.failure_status
        return int(any(line["light"] == "red" for line in outcome.lines))


def _checks(only: str | None) -> list[str]:
    names = [
        name.strip().lower().replace("behavior", "behaviour") for name in (only or ",".join(CHECK_TITLES)).split(",")
    ]
    if unknown := [name for name in names if name not in CHECK_TITLES]:
        raise Refusal(f"There is no check {unknown[0]!r}. Choose from {', '.join(CHECK_TITLES)}.")
    return names


def _fields(text: str) -> list[str]:
    names = [name for each in text.split(",") if (name := each.strip())]
    if [name.lower() for name in names] == ["none"]:
        return []
    if not names or any(name.lower() == "none" for name in names):
        raise Refusal(f"--required-fields needs `none`, or names with commas between them, not {text!r}.")
    return names


def _moment(text: str | None) -> datetime | None:
    try:
        return None if text is None else parse_moment(text)
    except NotADate as error:
        raise Refusal(f"--now needs a time like 2026-06-02T05:00:00Z, not {text!r}.") from error
