"""Writes the demo's notes, and edits them as their owners did."""

import os
import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from audit.models import NoteEdit
from knowledge.index import Index
from knowledge.models import EarlierText, KnowledgeBase

FRONT_MATTER = "---\nversion: 1\nstatus: active\nupdated: {:%Y-%m-%d}\n---\n\n"


@dataclass(frozen=True, kw_only=True)
class Edit:
    note: str
    days: int
    add: str = ""
    replace: tuple[str, str] | None = None
    by: str = ""
    resolved: str = ""

    def time(self, now: datetime) -> datetime:
        return now - timedelta(days=self.days)


def write_notes(handbook: KnowledgeBase, notes: dict[str, dict[str, Any]], *, now: datetime) -> None:
    for path, note in notes.items():
        updated = now - timedelta(days=note["updated"])
        _write(Path(handbook.path, path), FRONT_MATTER.format(updated) + note["text"], at=updated)
    Index(handbook, will_save=True).save()


def edit_note(handbook: KnowledgeBase, edit: Edit, *, now: datetime) -> None:
    file, then = Path(handbook.path, edit.note), edit.time(now)
    text = re.sub(r"(?m)^updated: .*", f"updated: {then:%Y-%m-%d}", file.read_text(encoding="utf-8"))
    _write(file, text.replace(*edit.replace) if edit.replace else f"{text}\n{edit.add}", at=then)
    Index(handbook, will_save=True).save()
    if edit.days:
        place = {"knowledge_base": handbook, "path": edit.note}
        EarlierText.objects.filter(**place, until__gt=then).update(until=then)
        NoteEdit.objects.filter(**place).delete()  # or the worker would hold today's gaps against it


def _write(file: Path, text: str, *, at: datetime) -> None:
    file.parent.mkdir(exist_ok=True)
    file.write_text(text, encoding="utf-8")
    os.utime(file, (at.timestamp(), at.timestamp()))
