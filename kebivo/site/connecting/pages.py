from typing import Any
from uuid import UUID

from django import forms
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.core.validators import RegexValidator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.template.response import TemplateResponse

from kebivo.console.access import posted
from kebivo.console.action_fields import STYLE
from kebivo.console.menu import MenuEntry, add_page
from kebivo.core.models import Agent, Scope, Team, Token
from kebivo.lib.errors import Refusal
from kebivo.site.connecting.agents import connect_agent
from kebivo.site.connecting.arrivals import first_arrival, obstacles
from kebivo.site.connecting.snippets import WAYS
from kebivo.site.project_field import project_field

MOST_LISTED = 10
add_page(
    "admin:connect",
    MenuEntry("Set-up", "Connect an agent", "cable", 16, "Lines for its developer, and whether anything has come."),
    for_administrators=True,
)


class ConnectForm(forms.Form):
    name = forms.CharField(
        label="What is the agent called?",
        max_length=100,
        validators=[RegexValidator(r"[\x00-\x1f\x7f-\x9f]", "A name is one line of plain text.", inverse_match=True)],
        widget=forms.TextInput(STYLE),
    )
    way = forms.ChoiceField(choices=[(key, way.title) for key, way in WAYS.items()], initial="http")
    team = forms.ModelChoiceField(
        Team.objects.all(),
        label="Which team looks after it?",
        required=False,
        empty_label="None yet",
        widget=forms.Select(STYLE),
    )

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(posted(request))
        self.fields["project"] = project_field()


def _context(request: HttpRequest, title: str) -> dict[str, Any]:
    if not request.user.is_superuser:
        raise PermissionDenied
    return {**admin.site.each_context(request), "title": title}


def _standing(token: Token) -> dict[str, Any]:
    return {
        "token": token,
        "arrived": first_arrival(token),
        "obstacles": obstacles(token),
        "only_reports": Scope.ACTIVITY_WRITE not in token.scopes,
    }


def connect_page(request: HttpRequest) -> HttpResponse:
    context, form = _context(request, "Connect an agent"), ConnectForm(request)
    if form.is_valid():
        try:
            token, secret = connect_agent(**form.cleaned_data)
        except Refusal as refusal:
            form.add_error(None, str(refusal))
        else:
            context |= {"secrets": WAYS[form.cleaned_data["way"]].snippets(token.name, secret), **_standing(token)}
            return TemplateResponse(request, "site/connection.html", context)
    earlier = Token.objects.filter(name__in=Agent.objects.values("name"), revoked_at=None).select_related("project")
    context |= {"form": form, "ways": WAYS, "earlier": earlier.order_by("-created_at")[:MOST_LISTED]}
    return render(request, "site/connect.html", context)


def connection_page(request: HttpRequest, pk: UUID) -> HttpResponse:
    context = _context(request, "Connect an agent")
    token = get_object_or_404(Token.objects.select_related("project"), pk=pk)
    return render(request, "site/connection.html", context | _standing(token))
