"""Each change of an upload's state."""

import hashlib
import re
import zlib
from collections.abc import Collection
from dataclasses import asdict
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from kebivo.core.models import Project
from kebivo.lib.encoding import HEAD, encoding_of
from kebivo.lib.errors import Conflict, Refusal
from kebivo.lib.text import one_line
from kebivo.site.imports.unpacking import unpacked
from kebivo.site.imports.values import Choices
from kebivo.site.models import Import, ImportFile

State = Import.State
UNCONFIRMED = (State.READING, State.PREVIEW)
UNCONFIRMED_KEPT_FOR = timedelta(days=1)
UNFINISHED_KEPT_FOR = timedelta(days=7)
ERASED = (
    "Someone's words were erased from Kebivo, and this file may hold them too, so it was deleted. "
    "Take their rows out, and upload it again."
)


def imports_of(project: Project, digest: str) -> QuerySet[Import]:
    """Those of one file whose rows are there."""
    begun = Import.objects.filter(project=project, digest=digest, total__gt=0)
    return begun.exclude(state__in=(State.REMOVING, State.REMOVED)).order_by("created_at")


def upload_file(project: Project, data: bytes, *, name: str) -> Import:
    """A file that was imported before is read as it was then, or its rows might not be recognised."""
    content = unpacked(data)
    digest = hashlib.sha256(content).hexdigest()
    earlier = imports_of(project, digest).last()
    packed = zlib.compress(content, 1)
    with transaction.atomic():
        upload = Import.objects.create(
            project=project, name=one_line(name, 200), digest=digest, choices=earlier.choices if earlier else {}
        )
        ImportFile.objects.create(upload=upload, content=packed)
    return upload


def content_of(upload: Import) -> bytes | None:
    packed = ImportFile.objects.filter(pk=upload.pk).values_list("content", flat=True).first()
    return None if packed is None else zlib.decompress(packed)


def choose(upload: Import, choices: Choices) -> None:
    rows = Import.objects.filter(pk=upload.pk, state__in=UNCONFIRMED)
    if not rows.update(choices=asdict(choices), state=State.READING, version=F("version") + 1, tries=0):
        raise Conflict("This upload has been confirmed or stopped already.")
    upload.refresh_from_db()


def confirm(upload: Import, *, version: int) -> None:
    """`version` is that of the preview which the person saw."""
    upload.refresh_from_db()
    if upload.state == State.PREVIEW and upload.preview["problem"]:
        raise Refusal(upload.preview["problem"])
    if not upload.project.is_active:
        raise Refusal(f"{upload.project} is disabled. Enable it first.")
    rows = Import.objects.filter(pk=upload.pk, state=State.PREVIEW, version=version)
    if version != upload.version or not rows.update(state=State.RUNNING, tries=0):
        raise Conflict("This upload has changed since you saw it, so nothing more was done.")


@transaction.atomic
def end(upload: Import, state: str, **fields: Any) -> None:
    """With the file go the rows that its preview quotes."""
    Import.objects.filter(pk=upload.pk, state__in=(*UNCONFIRMED, State.RUNNING)).update(
        state=state, preview={}, **fields
    )
    ImportFile.objects.filter(pk=upload.pk).delete()


def discard(upload: Import) -> None:
    """What has been imported stays."""
    if not Import.objects.filter(pk=upload.pk, state__in=UNCONFIRMED).delete()[0]:
        end(upload, State.STOPPED, problem="An administrator stopped it.")


def ask_to_remove(upload: Import) -> None:
    """The worker does it, after any batch that it is still storing."""
    upload.refresh_from_db()
    if upload.is_removable:
        Import.objects.filter(pk=upload.pk, state=upload.state).update(state=State.REMOVING, problem="")
    elif upload.state not in (State.REMOVING, State.REMOVED):
        raise Conflict("Only an import that has ended can be removed.")


def to_preview() -> QuerySet[Import]:
    return Import.objects.filter(state=State.READING).order_by("created_at")


def to_import() -> QuerySet[Import]:
    due = Q(state__in=(State.RUNNING, State.REMOVING)) | Q(erased__isnull=False)
    return Import.objects.filter(due).order_by("created_at")


def drop_old_imports() -> None:
    now = timezone.now()
    Import.objects.filter(state__in=UNCONFIRMED, created_at__lt=now - UNCONFIRMED_KEPT_FOR).delete()
    for upload in Import.objects.filter(state=State.RUNNING, created_at__lt=now - UNFINISHED_KEPT_FOR):
        end(upload, State.STOPPED, problem="No worker finished it within a week.")


def drop_files_that_mention(*, user: str, conversations: Collection[str]) -> None:
    names = {user, *conversations} - {""}
    for upload in Import.objects.filter(Q(state__in=(*UNCONFIRMED, State.RUNNING)) | Q(erased__isnull=False)):
        content = content_of(upload)
        if content is None or _may_mention(content, names):
            with transaction.atomic():
                for row in Import.objects.select_for_update().filter(pk=upload.pk):
                    if row.state == State.RUNNING or row.erased:
                        row.erased = [*(row.erased or ()), [user, sorted(conversations)]]
                        row.save(update_fields=["erased"])
                    end(row, State.STOPPED, problem=ERASED)


def _may_mention(content: bytes, names: set[str]) -> bool:
    """By a name's plain parts, since a file may escape or encode any other character."""
    text = content.decode(encoding_of(content[:HEAD]), "replace").lower()
    return any(all(part in text for part in re.findall(r"[a-z0-9]+", name.lower())) for name in names)
