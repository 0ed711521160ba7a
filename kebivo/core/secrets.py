"""Secrets that Kebivo must be able to read back are encrypted with a key derived from the secret key.

A secret belongs to the address that it was given for. A model says which in `SECRETS_BELONG_TO`, and the console and
the set-up file both ask `secrets_left_behind`, so that a changed address never inherits one.
"""

import base64
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from django.db import models
from django.utils.crypto import salted_hmac

if TYPE_CHECKING:
    from cryptography.fernet import Fernet

    _TextField = models.TextField[str, str]
else:
    _TextField = models.TextField


def keyed_digest(purpose: str, value: str) -> str:
    """Lets a secret be compared without being stored."""
    return salted_hmac(f"kebivo.{purpose}", value, algorithm="sha256").hexdigest()


def secrets_left_behind(row: models.Model, given: Mapping[str, Any]) -> list[str]:
    """The row's secrets that must be emptied when it takes these values: those not given again for a new address."""
    values, left = dict(given), []
    for secret, owner in getattr(row, "SECRETS_BELONG_TO", {}).items():
        before = getattr(row, owner)
        has_moved = before and values.get(owner, before).rstrip("/") != before.rstrip("/")
        if has_moved and secret not in given and getattr(row, secret):
            left.append(secret)
            values[secret] = ""  # another secret may belong to this one
    return left


def _cipher() -> "Fernet":
    from cryptography.fernet import Fernet

    return Fernet(base64.urlsafe_b64encode(bytes.fromhex(keyed_digest("stored-secrets", ""))))


class SecretField(_TextField):
    """Plain text in Python, encrypted in the database. It can't be searched."""

    def get_prep_value(self, value: Any) -> Any:
        return _cipher().encrypt(value.encode()).decode() if value else value

    def from_db_value(self, value: str | None, expression: Any, connection: Any) -> str | None:
        return _cipher().decrypt(value).decode() if value else value
