"""The page on which an administrator accepts a knowledge base's findings as a backlog, or takes that back."""

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse

from audit import backlog
from audit.admin.findings import open_by_kind
from audit.models import Run
from kebivo.console.access import person
from kebivo.console.actions import Action, perform
from kebivo.console.item_page import PressForm
from kebivo.lib.errors import Refusal
from kebivo.lib.text import count
from knowledge.models import KnowledgeBase

RELOAD = "Please reload the page, and try again."


class AcceptBacklog(Action):
    name = "accept"
    label = "Accept as a backlog"
    done = "Accepted {} as a backlog."

    seen = forms.CharField(error_messages={"required": RELOAD})

    def run(self) -> int:
        return backlog.accept_backlog(self.item, by=self.user, seen=self.cleaned_data["seen"])


class UndoAcceptance(Action):
    name = "unaccept"
    label = "Undo"
    done = "Took {} out of the backlog."

    at = forms.DateTimeField(error_messages={"required": RELOAD, "invalid": RELOAD})

    def run(self) -> int:
        return backlog.undo_acceptance(self.item, self.cleaned_data["at"], by=self.user)


BACKLOG_ACTIONS: dict[str, type[Action]] = {"accept": AcceptBacklog, "unaccept": UndoAcceptance}


def backlog_view(request: HttpRequest, pk: int) -> HttpResponse:
    if not request.user.is_superuser:
        raise PermissionDenied
    knowledge_base = get_object_or_404(KnowledgeBase, pk=pk)
    if request.method == "POST":
        try:
            messages.success(request, _press(request, knowledge_base))
        except Refusal as refusal:
            messages.error(request, str(refusal))
        return redirect(request.path)
    seen, kinds = backlog.preview_mark(knowledge_base), open_by_kind(backlog.acceptable(knowledge_base))
    context = {
        **admin.site.each_context(request),
        "opts": Run._meta,
        "title": f"Backlog of {knowledge_base}",
        "knowledge_base": knowledge_base,
        "seen": seen,
        "kinds": kinds,
        "number": sum(number for _, _, number in kinds),
        "leaks": sum(number for code, _, number in kinds if code == "personal_data"),
        "acceptances": backlog.acceptances(knowledge_base),
    }
    return TemplateResponse(request, "audit/backlog.html", context)


def _press(request: HttpRequest, knowledge_base: KnowledgeBase) -> str:
    form = PressForm(request.POST)
    if not form.is_valid() or (action := BACKLOG_ACTIONS.get(form.cleaned_data["do"])) is None:
        raise Refusal("That is not something this page can do.")
    return action.done.format(count(perform(action, knowledge_base, person(request), request.POST), "finding"))
