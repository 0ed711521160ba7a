"""The pages for a forgotten password, and behind an invitation or a reset link."""

import logging
import threading
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin
from django.contrib.auth.forms import SetPasswordForm
from django.contrib.auth.views import PasswordResetConfirmView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse_lazy
from unfold.widgets import INPUT_CLASSES, UnfoldAdminEmailInputWidget

from kebivo.console.access import posted
from kebivo.core.models import User
from kebivo.core.notifications.invitations import mail_password_link
from kebivo.core.password_links import link_tokens
from kebivo.site.accounts.login import too_many
from kebivo.site.accounts.login_throttle import take_guess

logger = logging.getLogger(__name__)


class ForgottenForm(forms.Form):
    email = forms.EmailField(max_length=254, widget=UnfoldAdminEmailInputWidget(attrs={"autocomplete": "username"}))


def _mail(user: User) -> None:
    if not (outcome := mail_password_link(user)).succeeded:
        logger.warning("A password reset was not sent. %s", outcome.detail)


def forgotten(request: HttpRequest) -> HttpResponse:
    """Neither its words nor its speed say whether the address is known."""
    form = ForgottenForm(posted(request))
    if is_sent := form.is_valid():
        email = form.cleaned_data["email"].lower()
        if take_guess(request, "reset", email) is None:
            return too_many(request)
        user = User.objects.filter(email=email, is_active=True).first()
        # Someone who has only single sign-on can't step around it.
        if user and (user.has_usable_password() or not settings.OIDC_URL):
            threading.Thread(target=_mail, args=(user,)).start()
    context = {"title": "Forgotten password", "form": form, "is_sent": is_sent, "has_mail": settings.EMAIL_HOST}
    return render(request, "site/forgotten.html", {**admin.site.each_context(request), **context})


class PasswordForm(SetPasswordForm):  # type: ignore[type-arg]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for field in self.fields.values():
            field.widget.attrs["class"] = " ".join(INPUT_CLASSES)
        self.fields["new_password1"].help_text = "At least 8 characters."


class ChoosePassword(PasswordResetConfirmView):
    template_name = "site/choose_password.html"
    form_class = PasswordForm
    token_generator = link_tokens
    post_reset_login = True
    success_url = reverse_lazy("admin:index")

    def get_user(self, uidb64: str) -> Any:
        user = super().get_user(uidb64)
        return user if user and user.is_active else None

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        context = super().get_context_data(**kwargs)
        return {**admin.site.each_context(self.request), **context, "title": "Choose a password", "invited": self.user}
