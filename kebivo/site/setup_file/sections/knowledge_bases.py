import os
import re
from datetime import time
from pathlib import Path
from typing import Annotated, Any

from django.core.exceptions import ValidationError
from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo

from kebivo.core.models import Destination, Team
from kebivo.lib.errors import Refusal
from kebivo.lib.validation import Several, Spec
from kebivo.site.setup_file.changes import Changes, Name, find, linked, named
from knowledge.models import KnowledgeBase
from knowledge.sites.names import TITLES as SITES


def _from_the_file(path: str, info: ValidationInfo) -> str:
    return os.path.normpath(Path((info.context or {})["folder"], Path(path).expanduser()))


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


class DigestSpec(Spec):
    at: TimeOfDay | None = None
    to: Several[Name] = []


class KnowledgeBaseSpec(Spec):
    name: Name
    path: FilePath = ""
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
        if "activity" in self.model_fields_set:
            values["activity"] = [log.model_dump(exclude_none=True) for log in self.activity]
        if "owners" in self.model_fields_set:
            values["owners"] = {folder: find(Team, team).pk for folder, team in self.owners.items()}
        if self.digest:
            digest = named(self.digest, "at") | linked(self.digest, to=Destination)
            values |= {f"digest_{key}": value for key, value in digest.items()}
        row = changes.sync(KnowledgeBase.objects.all(), {"name": self.name}, values, _check)
        if "stale_after_days" in values:
            KnowledgeBase.objects.filter(pk=row.pk).update(is_stale_after_set=True)


def _check(knowledge_base: KnowledgeBase) -> None:
    try:
        knowledge_base.clean_fields()
    except ValidationError as error:
        key, [cause, *_] = next(iter(error.message_dict.items()))
        raise Refusal(f"{key}: {cause}") from error
