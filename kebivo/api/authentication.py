"""Who is calling."""

from datetime import timedelta

from django.utils import timezone
from rest_framework.authentication import BaseAuthentication
from rest_framework.request import Request

from kebivo.api.errors import unauthorized
from kebivo.core.models import Token
from kebivo.core.tokens import find_token

LAST_USE_PRECISION = timedelta(minutes=5)
"""Writing it on every request would cost a commit each."""


def authenticate(authorization: str) -> Token:
    scheme, _, secret = authorization.strip().partition(" ")
    token = find_token(secret.strip()) if scheme.lower() == "bearer" else None
    if token is None:
        raise unauthorized()
    now = timezone.now()
    if token.last_used_at is None or now - token.last_used_at > LAST_USE_PRECISION:
        Token.objects.filter(pk=token.pk).update(last_used_at=now)
    return token


class BearerAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[None, Token]:
        """A token belongs to a project, so there is no user."""
        return None, authenticate(request.META.get("HTTP_AUTHORIZATION", ""))
