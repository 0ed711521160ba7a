"""Who is calling, and what they may do."""

from datetime import timedelta

from django.utils import timezone

from kebivo.api.errors import ApiError, unauthorized
from kebivo.core.models import Token
from kebivo.core.tokens import find_token

LAST_USE_PRECISION = timedelta(minutes=5)


def authenticate(authorization: str) -> Token:
    scheme, _, secret = authorization.strip().partition(" ")
    token = find_token(secret.strip()) if scheme.lower() == "bearer" else None
    if token is None:
        raise unauthorized()
    now = timezone.now()
    if token.last_used_at is None or now - token.last_used_at > LAST_USE_PRECISION:
        Token.objects.filter(pk=token.pk).update(last_used_at=now)
    return token


def require_scope(token: Token, scope: str) -> None:
    if scope not in token.scopes:
        raise ApiError(403, "scope_required", f"This needs a token with the scope {scope}.", {"required_scope": scope})
