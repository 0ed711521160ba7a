import os
import re
from datetime import time
from pathlib import Path
from typing import Annotated, Any, Literal

from django.core.exceptions import ValidationError
from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo

from kebivo.core.models import Destination, Team
from kebivo.lib.errors import Refusal
from kebivo.lib.validation import Several, Spec
from kebivo.site.setup_file.changes import Changes, Name, find, linked, named
from knowledge.choosing_owners import move_notes
from knowledge.editing import check_source
from knowledge.formats.names import format_names
from knowledge.models import KnowledgeBase
from knowledge.sites.names import TITLES as SITES
from knowledge.sources.remote.names import remote_class
from knowledge.syncing import request_sync


def _from_the_file(path: str, info: ValidationInfo) -> str:
    if "://" in path:
        raise ValueError("This is an address, and no path. A website or a repository goes under `source`.")
    return os.path.normpath(Path((info.context or {})["folder"], Path(path).expanduser()))


def _address_or_path(url: str, info: ValidationInfo) -> str:
    return _from_the_file(url, info) if url.startswith(("./", "../", "~/")) else url


def _time_of_day(text: Any) -> time:
    if not (found := re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)(?::00)?", str(text).strip())):
        raise ValueError("Write a time of day like 05:00.")
    return time(int(found[1]), int(found[2]))


def _generator(name: str) -> str:
    key = "-".join(name.lower().replace("_", " ").split())
    if key and key not in SITES:
        raise ValueError(f"Choose one of {', '.join(SITES)}.")
    return key


Generator = Annotated[str, AfterValidator(_generator)]
FilePath = Annotated[str, Field(min_length=1), AfterValidator(_from_the_file)]
TimeOfDay = Annotated[time, BeforeValidator(_time_of_day)]
PLAIN_KEYS = ("path", "ignore", "required_fields", "stale_after_days", "tests", "reports", "timezone", "audit_at")


class LogSpec(Spec):
    path: FilePath
    agent: Name | None = None


Log = Annotated[LogSpec, BeforeValidator(lambda given: {"path": given} if isinstance(given, str) else given)]


class SourceSpec(Spec):
    """The source itself says which of the last five keys it has."""

    type: Literal["git", "website", "confluence", "notion"]
    url: Annotated[str, AfterValidator(_address_or_path)] = ""
    token: str = ""
    branch: str = ""
    folder: str = ""
    user: str = ""
    space: str = ""
    root: str = ""


class DigestSpec(Spec):
    at: TimeOfDay | None = None
    to: Several[Name] = []


class KnowledgeBaseSpec(Spec):
    name: Name
    path: FilePath = ""
    source: SourceSpec | None = None
    formats: Several[str] = []
    edit_url: str = ""
    team: Name | None = None
    owners: dict[str, Name] = {}
    ignore: Several[str] = []
    required_fields: Several[str] = []
    stale_after_days: int = Field(90, ge=1, le=100_000)
    site: Generator = ""
    site_url: str = ""
    tests: str = ""
    reports: str = ""
    timezone: str = ""
    audit_at: TimeOfDay | None = None
    activity: Several[Log] = []
    mounted_at: Several[str] = []
    read_tools: Several[str] = []
    write_tools: Several[str] = []
    metrics: dict[Name, Several[Name]] = {}
    digest: DigestSpec | None = None

    def apply(self, changes: Changes) -> None:
        values = named(self, *PLAIN_KEYS) | linked(self, team=Team)
        values |= named(self, "mounted_at", "read_tools", "write_tools", "metrics", "site", "site_url")
        values |= named(self, "edit_url") | self._source()
        if "formats" in self.model_fields_set:
            values["formats"] = format_names(self.formats)
        if "activity" in self.model_fields_set:
            values["activity"] = [log.model_dump(exclude_none=True) for log in self.activity]
        if "owners" in self.model_fields_set:
            values["owners"] = {folder: find(Team, team).pk for folder, team in self.owners.items()}
        if self.digest:
            digest = named(self.digest, "at") | linked(self.digest, to=Destination)
            values |= {f"digest_{key}": value for key, value in digest.items()}
        said = len(changes.lines)
        owned = KnowledgeBase.objects.filter(name=self.name).values_list("owners", "team").first()
        row = changes.sync(KnowledgeBase.objects.all(), {"name": self.name}, values, _check)
        if owned and owned != (row.owners, row.team_id):
            move_notes(row)  # or gaps would go to the earlier owners until the next audit
        if row.source_type and len(changes.lines) > said:
            request_sync(row)
        if "stale_after_days" in values:
            KnowledgeBase.objects.filter(pk=row.pk).update(is_stale_after_set=True)

    def _source(self) -> dict[str, Any]:
        """A token that the file leaves out stays as the console has it."""
        if self.source and self.path:
            raise Refusal("Give `path` or `source`, not both.")
        if not self.source:
            return {"source_type": "", "source_url": "", "source_settings": {}} if self.path else {}
        kind, url = self.source.type, self.source.url or remote_class(self.source.type).usual_url
        settings = self.source.model_dump(exclude={"type", "url", "token"}, exclude_defaults=True)
        values = {"path": "", "source_type": kind, "source_url": url, "source_settings": settings}
        return values | {f"source_{key}": value for key, value in named(self.source, "token").items()}


def _check(knowledge_base: KnowledgeBase) -> None:
    try:
        knowledge_base.clean_fields()
    except ValidationError as error:
        key, [cause, *_] = next(iter(error.message_dict.items()))
        raise Refusal(f"{key}: {cause}") from error
    try:
        check_source(knowledge_base)
    except Refusal as refusal:
        raise Refusal(f"source > {refusal}" if knowledge_base.source_type else str(refusal)) from refusal
