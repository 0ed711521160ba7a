"""Making, finding and revoking the tokens that agents and pipelines call with."""

import hashlib
import secrets
from collections.abc import Iterable
from datetime import datetime
from functools import cache, lru_cache

from django.db import connection
from django.utils import timezone

from kebivo.core.batching import Batcher
from kebivo.core.models import Project, Scope, Token
from kebivo.lib.errors import Refusal

_DIGEST_COLUMN = [field.name for field in Token._meta.concrete_fields].index("digest")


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
    """The token, with its project, if it may be used now. Callers share the object, and must not change it.

    Its row is read after each call has begun, so a revocation holds at once. Calls that come together share that read,
    and building the query and the objects is saved. The `shortcuts` benchmark shows what each is worth.
    """
    digest = _digest(secret)
    token = _lookups.do(digest).get(digest)
    if not token or token.revoked_at or not token.project.is_active:
        return None
    if token.expires_at and token.expires_at <= timezone.now():
        return None
    return token


def _read_tokens(digests: list[str]) -> dict[str, Token | None]:
    wanted = list(set(digests))
    with connection.cursor() as cursor:
        cursor.execute(_lookup(len(wanted)), wanted)
        rows = cursor.fetchall()
    return {row[_DIGEST_COLUMN]: _built(row[_DIGEST_COLUMN], repr(row)) for row in rows}


_lookups = Batcher(_read_tokens)


@cache
def _lookup(count: int) -> str:
    tokens = Token.objects.select_related("project").filter(digest__in=[str(number) for number in range(count)])
    return tokens.query.sql_with_params()[0]


@lru_cache(maxsize=2_000)
def _built(digest: str, row: str) -> Token | None:
    """`row` is only part of the cache's key, so that any change to the token or its project builds them anew."""
    return Token.objects.select_related("project").filter(digest=digest).first()


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
