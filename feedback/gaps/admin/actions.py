"""What an owner can do to a gap."""

from collections.abc import Callable
from dataclasses import replace
from uuid import UUID

from django.http import HttpRequest

from feedback.gaps import merging, status
from feedback.gaps.models import UNFINISHED, GapGroup
from kebivo.console.access import person
from kebivo.console.actions import Button, and_open_the_next, chosen, decision, typed, with_note
from kebivo.console.work_items import typed_day
from kebivo.lib.errors import Refusal

RESOLVING = "resolving a gap"
"""The page name under which a higher app adds its fields to the form."""
on_resolve: list[Callable[[HttpRequest, GapGroup], None]] = []
"""Each takes those fields, in the same transaction."""


def is_unfinished(group: GapGroup) -> bool:
    return group.status in UNFINISHED


def _resolve(request: HttpRequest, group: GapGroup) -> None:
    status.resolve_group(group, by=person(request), note=typed(request))
    for take_fields in on_resolve:
        take_fields(request, group)


def _whole_numbers(request: HttpRequest, name: str) -> list[int]:
    given = [text.strip() for text in request.POST.getlist(name) if text.strip()]
    if not all(text.isascii() and text.isdigit() and len(text) < 10 and int(text) for text in given):
        raise Refusal(f"The {name} must be a whole number, 1 or more.")
    return list(map(int, given))


def _snooze(request: HttpRequest, group: GapGroup) -> None:
    until, times = typed_day(request), next(iter(_whole_numbers(request, "times")), None)
    if not (until or times):
        raise Refusal("Choose a day, or how many more times it must be asked.")
    status.snooze_group(group, until=until, times=times, by=person(request), note=typed(request))


def _merge(request: HttpRequest, group: GapGroup) -> None:
    try:
        other = GapGroup.objects.visible_to(person(request)).get(pk=UUID(request.POST.get("gap", "")))
    except (ValueError, GapGroup.DoesNotExist) as error:
        raise Refusal("That gap is no longer there.") from error
    merging.merge_groups(other, into=group, by=person(request))


def _split(request: HttpRequest, group: GapGroup) -> None:
    merging.split_group(group, _whole_numbers(request, "wording"), by=person(request))


def _undo(request: HttpRequest, group: GapGroup) -> None:
    merging.undo_regrouping(chosen(request, "change", group.history.all()), by=person(request))


RESOLVE = decision("resolve", "Resolve", "Resolved. If it is asked again, it reopens.", _resolve, is_unfinished)
BUTTONS = [
    RESOLVE,
    and_open_the_next(RESOLVE),
    decision("start", "Mark in progress", "In progress.", with_note(status.start_group), lambda g: g.status == "open"),
    decision(
        "dismiss", "Dismiss", "Dismissed. Repeats are still counted.", with_note(status.dismiss_group), is_unfinished
    ),
    decision("reopen", "Reopen", "Reopened.", with_note(status.reopen_group), lambda group: not is_unfinished(group)),
    replace(
        decision("snooze", "Snooze", "Snoozed.", _snooze, lambda group: group.is_waiting),
        is_main=False,
        inputs="feedback/snooze.html",
    ),
    Button("merge", "Merge", "Merged. The history has a button to undo it.", _merge, is_main=False),
    Button(
        "split", "Split", "They are a gap of their own now. The history has a button to undo it.", _split, is_main=False
    ),
    Button("undo", "Undo", "Undone.", _undo, is_main=False),
]
