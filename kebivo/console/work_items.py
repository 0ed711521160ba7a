"""The pages of items that people work on: gaps, rejections and findings."""

from collections.abc import Callable
from datetime import UTC, date, datetime, time
from typing import Any
from uuid import UUID

from django.contrib import admin, messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from kebivo.console.access import person
from kebivo.console.actions import Button, chosen, typed, with_note
from kebivo.console.bases import OwnedAdmin
from kebivo.console.item_page import ItemPage
from kebivo.core.items import working
from kebivo.core.items.undo import undo
from kebivo.core.links import console_path
from kebivo.core.models import Team, Undo, User, WorkItem
from kebivo.lib.errors import Conflict, Refusal
from kebivo.lib.text import count


def typed_day(request: HttpRequest) -> datetime | None:
    try:
        day = date.fromisoformat(text) if (text := typed(request, "day")) else None
    except ValueError as error:
        raise Refusal("Write the day like 2027-03-04.") from error
    if day and day.year > 2999:
        raise Refusal("That day is too far off.")
    return datetime.combine(day, time(), UTC) if day else None


def _snooze(request: HttpRequest, item: WorkItem) -> None:
    if (until := typed_day(request)) is None:
        raise Refusal("Choose the day on which it comes back.")
    working.snooze_item(item, until, by=person(request), note=typed(request))


def _assign(request: HttpRequest, item: WorkItem) -> None:
    if request.POST.get("was", str(item.assignee_id or "")) != str(item.assignee_id or ""):
        raise Conflict(
            f"It has gone to {item.assignee or 'nobody'} since you opened it. Assign it again to change that."
        )
    to = chosen(request, "person", working.people_for(item.team_ids())) if request.POST.get("person") else None
    working.assign_item(item, to, by=person(request), note=typed(request))


def _hand_over(request: HttpRequest, item: WorkItem) -> None:
    working.hand_over(item, chosen(request, "team", Team.objects.all()), by=person(request), note=typed(request))


def _button(
    name: str, label: str, done: str, press: Any, is_offered: Callable[[Any], bool], inputs: str = ""
) -> Button:
    template = inputs and f"console/inputs/{inputs}.html"
    return Button(
        name, label, done, press, is_offered, label, can_undo=name != "comment", is_main=False, inputs=template
    )


WORK_BUTTONS = [
    _button("claim", "Claim", "It is yours.", with_note(working.claim_item), lambda item: not item.assignee_id),
    _button("assign", "Assign", "Assigned.", _assign, lambda item: True, "person"),
    _button("hand", "Hand to a team", "Handed over.", _hand_over, lambda item: True, "team"),
    _button("snooze", "Snooze", "Snoozed.", _snooze, lambda item: item.is_waiting, "snooze"),
    _button("wake", "End the snooze", "It is back.", with_note(working.wake_item), lambda item: item.is_snoozed),
    _button(
        "comment", "Comment", "Your comment is added.", with_note(working.comment_on), lambda item: True, "nothing"
    ),
]


class WhoseFilter(admin.SimpleListFilter):
    title, parameter_name = "who has it", "who"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("me", "Me"), ("nobody", "Nobody yet")]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(assignee=person(request) if self.value() == "me" else None) if self.value() else queryset


class WorkAdmin(ItemPage, OwnedAdmin):
    def all_buttons(self) -> list[Button]:
        own = super().all_buttons()
        return [*own, *(button for button in WORK_BUTTONS if button.name not in {each.name for each in own})]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).prefetch_related("assignee")

    def inputs_context(self, request: HttpRequest, item: WorkItem | None) -> dict[str, Any]:
        teams = item.team_ids() if item else [team.pk for team in Team.objects.visible_to(person(request))]
        people: QuerySet[User] = working.people_for(teams)
        return {"people": people, "teams": Team.objects.all(), "is_work": True}

    def next_page(self, request: HttpRequest, item: Any) -> str:
        waiting: Any = self.get_queryset(request)
        rest = waiting.waiting().exclude(pk=item.pk).order_by(*self.ordering)
        following = rest.filter(Q(assignee=None) | Q(assignee=person(request))).first()
        return console_path(following) if following else "../../"

    @admin.display(description="with")
    def who(self, item: WorkItem) -> str:
        return str(item.assignee or "")


@require_POST
def undo_view(request: HttpRequest, pk: UUID) -> HttpResponse:
    record = Undo.objects.filter(pk=pk, user=person(request)).first()
    done, left = undo(record) if record else (0, 0)
    if done:
        messages.success(request, f"Undone for {count(done, 'item')}.")
    if left or not done:
        messages.warning(
            request, f"{count(left, 'item')} had changed since, and stayed." if left else "It is undone already."
        )
    back = request.headers.get("Referer", "")
    return redirect(back if url_has_allowed_host_and_scheme(back, request.get_host()) else "admin:index")
