"""The page on which owners mark spot checks, its line on Home, and the true answer rate on Progress."""

from typing import Any
from urllib.parse import urlencode

from django import forms
from django.contrib import admin, messages
from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse

from audit.models import SpotCheck, SpotSample
from audit.models.spot_checks import SpotCheckQuerySet
from audit.quality.spot_checks.marking import NOT_THEIRS, make_gap, set_mark
from audit.quality.spot_checks.results import results_for
from audit.quality.spot_checks.showing import Shown, latest_waiting, passages_of, with_gaps
from kebivo.console.access import may_act, person
from kebivo.console.menu import MenuEntry, add_page
from kebivo.console.panels import HOME, PROGRESS, Panel, register_panel, render_panels
from kebivo.core.models import Project, User
from kebivo.lib.errors import Refusal

Mark = SpotCheck.Mark
BUTTONS = [
    (Mark.RIGHT, "Right", "Answers it correctly"),
    (Mark.WRONG, "Wrong", "Untrue or misleading"),
    (Mark.NO_ANSWER, "No answer", "Or only part of one"),
    (Mark.UNSURE, "I can't tell", "Or not a question"),
]
NOT_MARKED = "That one has no mark. Those without one come in their random order."
ON_A_PAGE = 30
LARGEST_ID = 2**63 - 1

add_page(
    "admin:spot_checks",
    MenuEntry(
        "Inbox",
        "Spot checks",
        "rule",
        40,
        "A few of last week's conversations, picked at random, for you to mark right or wrong.",
        in_use=lambda user: SpotCheck.objects.visible_to(user),
    ),
)


class WhereForm(forms.Form):
    """What isn't valid is left out."""

    check = forms.IntegerField(required=False, min_value=1, max_value=LARGEST_ID)
    after = forms.IntegerField(required=False, min_value=1, max_value=LARGEST_ID)
    """The one that has just been marked."""
    back_to = forms.ChoiceField(required=False, choices=Mark.choices)
    """Its mark before that."""


class PressForm(forms.Form):
    check = forms.IntegerField(min_value=1, max_value=LARGEST_ID)
    do = forms.ChoiceField(choices=[(each, each) for each in (*Mark.values, "undo", "gap")])
    was = forms.ChoiceField(required=False, choices=Mark.choices)
    back_to = forms.ChoiceField(required=False, choices=Mark.choices)


def spot_checks_page(request: HttpRequest) -> HttpResponse:
    """It offers the unmarked ones one by one, in their random order, so a week that is left half done is fair too."""
    if request.method == "POST":
        return _press(request)
    user, where = person(request), WhereForm(request.GET)
    where.is_valid()
    just_marked = _marked(user, where.cleaned_data.get("after"))
    context = {"just_marked": just_marked, "back_to": where.cleaned_data.get("back_to", "")}
    if "check" in request.GET:
        if shown := _marked(user, where.cleaned_data.get("check")):
            return _page(request, "check", _about(shown, user))
        is_theirs = _checks(user).filter(pk=where.cleaned_data.get("check") or 0).exists()
        messages.info(request, NOT_MARKED if is_theirs else NOT_THEIRS)
        return _go()
    waiting = _checks(user).waiting().order_by("-sample__week", "lot")
    if just_marked:
        waiting = waiting.filter(sample__week=just_marked.check.week)
    if "marked" not in request.GET and (check := waiting.first()):
        unmarked = Shown(check, gap=None, is_on_its_way=False, is_filed=False)
        return _page(request, "check", context | _about(unmarked, user) | _place_in_week(check, user))
    return _page(request, "marked", context | _all_marked(request))


def _checks(user: User) -> SpotCheckQuerySet:
    return SpotCheck.objects.visible_to(user).select_related("question", "marked_by")


def _marked(user: User, pk: int | None) -> Shown | None:
    check = _checks(user).exclude(mark="").filter(pk=pk).first() if pk else None
    return with_gaps([check], user)[0] if check else None


def _about(shown: Shown, user: User) -> dict[str, Any]:
    return {"shown": shown, "passages": passages_of(shown.check, user), "buttons": BUTTONS}


def _place_in_week(check: SpotCheck, user: User) -> dict[str, Any]:
    week = SpotCheck.objects.visible_to(user).filter(sample__week=check.week, is_drawn=True)
    week = week.exclude(mark="", turns__isnull=True)
    counts = week.aggregate(total=Count("pk"), done=Count("pk", filter=~Q(mark="")))
    return {"place": counts["done"] + 1, "total": counts["total"]}


def _all_marked(request: HttpRequest) -> dict[str, Any]:
    user = person(request)
    marked = _checks(user).exclude(mark="").order_by("-sample__week", "lot")
    page = Paginator(marked, ON_A_PAGE).get_page(request.GET.get("page"))
    return {
        "page": page,
        "rows": with_gaps(list(page), user),
        "waiting": latest_waiting(user),
        "cards": render_panels([TrueRatePanel(user)], request),
        "size": SpotSample.SIZE,
        "is_off": not Project.objects.filter(spot_checks=True).exists(),
    }


def _page(request: HttpRequest, name: str, context: dict[str, Any]) -> HttpResponse:
    shared = {**admin.site.each_context(request), "title": "Spot checks", "may_act": may_act(request)}
    return TemplateResponse(request, f"audit/spot_checks/{name}.html", shared | context)


def _go(**query: object) -> HttpResponse:
    return redirect(f"{reverse('admin:spot_checks')}?{urlencode(query)}".rstrip("?"))


def _press(request: HttpRequest) -> HttpResponse:
    form, user = PressForm(request.POST), person(request)
    try:
        if not form.is_valid():
            raise Refusal("That is not something this page can do.")
        pk, button, was = (form.cleaned_data[name] for name in ("check", "do", "was"))
        if button == "gap":
            make_gap(pk, by=user)
            return _go(after=pk, **({"marked": ""} if "marked" in request.GET else {}))
        if button == "undo":
            check = set_mark(pk, form.cleaned_data["back_to"], was=was, by=user)
            return _go(check=pk) if check.mark else _go()
        set_mark(pk, button, was=was, by=user)
        return _go(after=pk, **({"back_to": was} if was else {}))
    except Refusal as refusal:
        messages.error(request, str(refusal))
        return _go()


@register_panel(HOME)
class WaitingPanel(Panel):
    template = "audit/spot_checks/home.html"
    order = 7

    def context(self) -> dict[str, Any] | None:
        waiting = None if self.user.is_read_only else latest_waiting(self.user)
        return {"waiting": waiting} if waiting else None


@register_panel(PROGRESS)
class TrueRatePanel(Panel):
    template = "audit/spot_checks/true_rate.html"
    order = 2

    def context(self) -> dict[str, Any] | None:
        if not (results := results_for(self.user)):
            return None
        is_narrowed = any((self.data or {}).values())
        return {"results": results, "waiting": latest_waiting(self.user), "is_narrowed": is_narrowed}
