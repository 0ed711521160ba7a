"""Making, finding and revoking the tokens that agents and pipelines call with."""

import hashlib
import secrets
from collections.abc import Iterable
from datetime import datetime

from django.db.models import Q
from django.utils import timezone

from kebivo.core.errors import Refusal
from kebivo.core.models import Project, Scope, Token


def create_token(
    project: Project, *, scopes: Iterable[str], name: str = "", expires_at: datetime | None = None
) -> tuple[Token, str]:
    """Returns the row and the secret, which is stored nowhere and so can be shown only now."""
    chosen = [str(scope) for scope in dict.fromkeys(scopes)]
    if not chosen or not set(chosen) <= set(Scope.values):
        raise Refusal(f"A token needs one or more of these scopes: {', '.join(Scope.values)}.")
    secret = "kbv_" + secrets.token_urlsafe(32)
    token = project.tokens.create(
        name=name, digest=_digest(secret), hint=secret[:10], scopes=chosen, expires_at=expires_at
    )
    return token, secret


def revoke_token(token: Token) -> None:
    token.revoked_at = token.revoked_at or timezone.now()
    token.save(update_fields=["revoked_at"])


def find_token(secret: str) -> Token | None:
    """The token, with its project, if it may be used now."""
    unexpired = Q(expires_at=None) | Q(expires_at__gt=timezone.now())
    usable = Token.objects.filter(unexpired, revoked_at=None, project__is_active=True)
    return usable.select_related("project").filter(digest=_digest(secret)).first()


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
