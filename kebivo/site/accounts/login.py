from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.csrf import csrf_protect
from unfold.forms import AuthenticationForm

from kebivo.site.accounts.login_throttle import WINDOW, forgive, take_guess


class SignInForm(AuthenticationForm):
    error_messages = {
        **AuthenticationForm.error_messages,
        "invalid_login": "That email address and password don't match anyone who may sign in.",
    }


def too_many(request: HttpRequest) -> HttpResponse:
    response = render(request, "site/too_many.html", {"minutes": WINDOW.seconds // 60}, status=429)
    response["Retry-After"] = WINDOW.seconds
    return response


@csrf_protect
def sign_in(request: HttpRequest, login: Callable[..., Any]) -> Any:
    """Django's own sign-in page, behind the limit on guesses."""
    context = {"title": "Sign in", "provider": settings.OIDC_NAME if settings.OIDC_URL else ""}
    if request.method != "POST":
        return login(request, context)
    # Read without validating the form, since that would try the password before the guess is counted.
    typed = AuthenticationForm(request, request.POST)["username"].value() or ""
    email = typed[:1000]
    if (guess := take_guess(request, "sign-in", email)) is None:
        return too_many(request)
    response = login(request, context)
    if response.status_code == 302:
        forgive(email, guess)
    return response
