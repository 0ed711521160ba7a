"""What a person sees when Django's check against forged forms refuses theirs."""

import logging

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

logger = logging.getLogger(__name__)


def form_refused(request: HttpRequest, reason: str = "") -> HttpResponse:
    is_from_elsewhere = reason.startswith(("Origin", "Referer"))
    if is_from_elsewhere:
        logger.warning("A form was refused. KEBIVO_BASE_URL is %s. %s", settings.BASE_URL, reason[:300])
    elif request.path == reverse("admin:login") and request.user.is_authenticated:
        messages.info(request, f"You had already signed in, as {request.user}.")
        wanted = request.GET.get("next", "")
        is_ours = wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, allowed_hosts=None)
        return redirect(wanted if is_ours else "admin:index")
    context = {
        "is_from_elsewhere": is_from_elsewhere,
        "has_cookie": settings.CSRF_COOKIE_NAME in request.COOKIES,
        "base_url": settings.BASE_URL,
    }
    return render(request, "site/form_refused.html", context, status=403)
