"""OpenID Connect, through django-allauth. It signs in people who are already listed, and makes no account."""

import io
import logging
from typing import Any

import requests
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialApp
from allauth.socialaccount.providers.oauth2.views import OAuth2CallbackView, OAuth2LoginView
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path, reverse
from django.utils.http import urlencode
from django.views.decorators.http import require_POST
from requests.adapters import BaseAdapter

from kebivo.core.models import User
from kebivo.core.outgoing.http import OutgoingError, send_request
from kebivo.site.accounts.oidc_provider import ProviderAdapter, cause_of

logger = logging.getLogger(__name__)


class _OneWayOut(BaseAdapter):
    def send(self, request: requests.PreparedRequest, *args: Any, **kwargs: Any) -> requests.Response:
        body = request.body.encode() if isinstance(request.body, str) else request.body
        try:
            reply = send_request(str(request.method), str(request.url), headers=request.headers, body=body)
        except OutgoingError as error:
            raise requests.ConnectionError(str(error)) from error
        response = requests.Response()
        response.status_code, response.raw, response.request = reply.status, io.BytesIO(reply.body), request
        response.headers["Content-Type"] = reply.headers.get("Content-Type", "")
        return response

    def close(self) -> None:
        """It keeps no connection."""


def _turned_away(request: HttpRequest, cause: str, next_page: str | None = None) -> HttpResponse:
    logger.warning("Single sign-on turned someone away: %s", cause)
    messages.error(request, cause)
    return redirect(f"{reverse('admin:login')}?{urlencode({'next': next_page or reverse('admin:index')})}")


class Adapter(DefaultSocialAccountAdapter):
    def get_requests_session(self) -> requests.Session:
        session = requests.Session()
        for scheme in ("http://", "https://"):
            session.mount(scheme, _OneWayOut())
        return session

    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> None:
        vouched = [
            each.email.lower() for each in sociallogin.email_addresses if each.verified or settings.OIDC_TRUST_EMAIL
        ]
        next_page = sociallogin.get_redirect_url(request)
        if not vouched:
            cause = f"{settings.OIDC_NAME} didn't confirm your email address."
        elif user := User.objects.filter(email__in=vouched, is_active=True).first():
            login(request, user)
            raise ImmediateHttpResponse(redirect(next_page or "admin:index"))
        else:
            cause = f"{vouched[0]} isn't among Kebivo's people. Ask an administrator to add you."
        raise ImmediateHttpResponse(_turned_away(request, cause, next_page))

    def on_authentication_error(
        self, request: HttpRequest, provider: Any, error: Any = None, exception: Any = None, extra_context: Any = None
    ) -> None:
        state = (extra_context or {}).get("state")
        cause = cause_of(request, exception, is_our_request=state is not None)
        problem = f"Signing in with {settings.OIDC_NAME} didn't work ({cause}). Try again, and tell ops if it lasts."
        raise ImmediateHttpResponse(_turned_away(request, problem, (state or {}).get("next")))


def _explained(view: Any) -> Any:
    def explaining(request: HttpRequest, provider_id: str) -> Any:
        try:
            return view.adapter_view(ProviderAdapter(request, provider_id))(request)
        except SocialApp.DoesNotExist as error:
            raise Http404 from error
        except requests.RequestException as error:
            cause = error if isinstance(error, requests.ConnectionError) else "Its address may be wrongly set up."
            return _turned_away(request, f"{settings.OIDC_NAME} can't be reached. {cause}")
        except KeyError as missing:
            problem = f"A reply from {settings.OIDC_NAME} lacks {missing}. Its address may be wrongly set up."
            return _turned_away(request, problem)

    return explaining


urlpatterns = [
    path("<slug:provider_id>/login/", require_POST(_explained(OAuth2LoginView)), name="openid_connect_login"),
    path("<slug:provider_id>/callback/", _explained(OAuth2CallbackView), name="openid_connect_callback"),
]
