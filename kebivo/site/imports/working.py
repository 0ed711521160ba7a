"""Reads an upload for its preview, and imports one that was confirmed."""

import logging
import re
from collections.abc import Callable
from dataclasses import asdict
from types import ModuleType
from typing import Any

from django.db import InterfaceError, OperationalError
from django.db.models import F

from kebivo.api.fields import storable
from kebivo.core.jobs.leases import LeaseLost, lease
from kebivo.core.models import Agent, Project
from kebivo.lib.errors import Refusal
from kebivo.site.erasure import erase
from kebivo.site.imports import conversations, questions
from kebivo.site.imports.changes import State, content_of, end, to_import, to_preview
from kebivo.site.imports.guessing import settle
from kebivo.site.imports.removing import remove_upload
from kebivo.site.imports.values import FIELDS, KINDS, LOG, PROBLEMS_SHOWN, QUESTIONS, Choices, Preview
from kebivo.site.imports.wording import refusal_in_words
from kebivo.site.models import Import

MOST_TRIES = 4
FAULT = "Kebivo met a fault of its own with this file. Ops can find it in the log."
HALF_REMOVED = "Kebivo met a fault of its own while removing it, so some may be left. Ops can find it in the log."
NO_HEADINGS = "Kebivo finds no columns in it, nor conversations in a format that it reads."
UNNAMED = "Its first row seems to be a question. Add a row above it that names the columns, like “question”."
logger = logging.getLogger(__name__)


class _Stopped(Exception):
    pass


def _reader(choices: Choices) -> ModuleType:
    return questions if choices.kind == QUESTIONS else conversations


def read_preview(project: Project, data: bytes, choices: Choices) -> tuple[Choices, Preview]:
    """Stores nothing. The choices come back with what was guessed."""
    preview = Preview()
    try:
        choices = settle(data, choices, preview)
        choices.agent = choices.agent or _likely_agent(project)
        preview.taken_for = preview.taken_for or KINDS[choices.kind]
        _check_columns(choices, preview.headings)
        _reader(choices).fill_preview(project, data, choices, preview)
    except Refusal as refusal:
        preview.problem = refusal_in_words(refusal)
    preview.problems = [storable(each) for each in preview.problems[:PROBLEMS_SHOWN]]
    return choices, preview


def _likely_agent(project: Project) -> str:
    names = list(Agent.objects.filter(project=project).values_list("name", flat=True)[:2])
    return names[0] if len(names) == 1 else "assistant"


def _check_columns(choices: Choices, headings: list[str]) -> None:
    if not headings and choices.kind != LOG:
        raise Refusal(NO_HEADINGS)
    for name, field in FIELDS[choices.kind].items():
        if field.is_needed and not choices.columns[name]:
            is_unnamed = any(heading.endswith("?") and heading.count("_") > 2 for heading in headings)
            raise Refusal(UNNAMED if is_unnamed else f"Choose the column for “{field.label}”.")


def make_preview(upload: Import) -> None:
    """A page previews a small file at once, and the worker may come to it meanwhile. Only one of them reads it."""

    def work(data: bytes) -> None:
        choices, preview = read_preview(upload.project, data, Choices(**upload.choices))
        rows = Import.objects.filter(pk=upload.pk, state=State.READING, version=upload.version)
        rows.update(state=State.PREVIEW, choices=asdict(choices), preview=asdict(preview))

    with lease(f"preview:{upload.pk}") as won:
        if won and to_preview().filter(pk=upload.pk, version=upload.version).exists():
            _attempt(upload, work)


def preview_waiting() -> None:
    for upload in to_preview().select_related("project"):
        make_preview(upload)


def import_waiting() -> None:
    while upload := to_import().select_related("project").first():
        if upload.erased:
            _erase_again(upload)
        elif upload.state == State.REMOVING:
            _remove(upload)
        else:
            _attempt(upload, lambda data: _import(upload, data))


def _remove(upload: Import) -> None:
    """One that fails blocks no other, and can be asked for again."""
    try:
        remove_upload(upload)
    except (OperationalError, InterfaceError, LeaseLost):
        raise
    except Exception:
        logger.exception("The upload %s could not be removed.", upload.pk)
        Import.objects.filter(pk=upload.pk).update(state=State.STOPPED, problem=HALF_REMOVED)


def _erase_again(upload: Import) -> None:
    for user, named in upload.erased:
        for which in [{"user": user}] if user else [{"conversation": each} for each in named]:
            erase(**which, spares_uploads=True)
    Import.objects.filter(pk=upload.pk, erased=upload.erased).update(erased=None)


def _attempt(upload: Import, work: Callable[[bytes], None]) -> None:
    """A file that can't be worked on is set aside, and blocks no other. An outage is no fault of the file's."""
    row = Import.objects.filter(pk=upload.pk)
    row.update(tries=F("tries") + 1)
    data = content_of(upload)
    try:
        if data is None:
            raise Refusal("Its file is gone, as after a restore from a backup.")
        if upload.tries >= MOST_TRIES:
            raise Refusal("The worker was cut off each time that it tried. Try a smaller file.")
        work(data)
    except _Stopped:
        pass
    except (OperationalError, InterfaceError, LeaseLost):
        raise
    except Refusal as refusal:
        end(upload, State.STOPPED, problem=refusal_in_words(refusal))
    except Exception:
        logger.exception("The upload %s could not be read.", upload.pk)
        end(upload, State.STOPPED, problem=FAULT)


def _import(upload: Import, data: bytes) -> None:
    choices, project = Choices(**upload.choices), upload.project
    running = Import.objects.filter(pk=upload.pk, state=State.RUNNING)
    _, seen = read_preview(project, data, choices)
    if seen.problem:
        raise Refusal(seen.problem)
    # Another upload may have brought some since the preview. After a restart, the first try's numbers stand.
    outcome = upload.outcome or _outcome(seen)
    running.update(outcome=outcome, total=upload.total or seen.new + seen.known)

    def progress(done: int, total: int) -> None:
        if total and done > upload.done:
            running.update(done=done, total=total, tries=0)
        if not running.exists():
            raise _Stopped

    progress(0, 0)
    end(upload, State.DONE, outcome=outcome | {"notes": _reader(choices).store(upload, data, choices, seen, progress)})


def _outcome(seen: Preview) -> dict[str, Any]:
    """It outlives the file, so it has none of the cells that a problem may quote."""
    problems = [re.sub(r"(?<!\w)'.{2,}?'(?!\w)", "“…”", text) for text in seen.problems]
    numbers = {name: getattr(seen, name) for name in ("new", "known", "left_out", "first", "last")}
    return {**numbers, "problems": problems}
