"""The page behind the one-time link that `serve` prints."""

from contextlib import suppress
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin
from django.contrib.auth import login, password_validation
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from unfold.widgets import UnfoldAdminEmailInputWidget, UnfoldAdminPasswordWidget, UnfoldAdminTextInputWidget

from kebivo.core.models import User
from kebivo.lib.errors import Conflict
from kebivo.site import first_run


class AdministratorForm(forms.Form):
    email = forms.EmailField(max_length=254, widget=UnfoldAdminEmailInputWidget(attrs={"autocomplete": "username"}))
    name = forms.CharField(max_length=150, required=False, widget=UnfoldAdminTextInputWidget)
    password = forms.CharField(
        strip=False,
        help_text="At least 8 characters.",
        widget=UnfoldAdminPasswordWidget(attrs={"autocomplete": "new-password"}),
    )
    wants_mail = forms.BooleanField(label="Email me each new gap", required=False, initial=True)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if not (settings.EMAIL_HOST and first_run.unrouted_first_project()):
            del self.fields["wants_mail"]

    def clean_password(self) -> str:
        password: str = self.cleaned_data["password"]
        password_validation.validate_password(password, User(email=self.cleaned_data.get("email", "")))
        return password


@sensitive_post_parameters()
@never_cache
def welcome(request: HttpRequest, code: str) -> HttpResponse:
    form = AdministratorForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with suppress(Conflict):
            login(request, first_run.create_administrator(code=code, **{"wants_mail": False, **form.cleaned_data}))
            return redirect("admin:index")
    is_live = first_run.is_welcome_code(code)
    context = {**admin.site.each_context(request), "title": "Welcome", "form": form if is_live else None}
    return render(request, "site/welcome.html", context, status=200 if is_live else 404)
