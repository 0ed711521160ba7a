"""Secrets that Kebivo must be able to read back are encrypted with a key derived from the secret key."""

import base64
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


def _cipher() -> "Fernet":
    from cryptography.fernet import Fernet

    return Fernet(base64.urlsafe_b64encode(bytes.fromhex(keyed_digest("stored-secrets", ""))))


class SecretField(_TextField):
    """Plain text in Python, encrypted in the database. It can't be searched."""

    def get_prep_value(self, value: Any) -> Any:
        return _cipher().encrypt(value.encode()).decode() if value else value

    def from_db_value(self, value: str | None, expression: Any, connection: Any) -> str | None:
        return _cipher().decrypt(value).decode() if value else value
