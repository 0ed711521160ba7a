"""Limits guesses at passwords, for each account and each address. The count is in the database, so hosts share it."""

import unicodedata
from contextlib import suppress
from datetime import timedelta
from ipaddress import ip_network

from django.db.models import Q
from django.http import HttpRequest
from django.utils import timezone

from kebivo.core.models import Guess, User
from kebivo.core.secrets import keyed_digest

WINDOW = timedelta(minutes=15)
FOR_AN_ACCOUNT, FROM_AN_ADDRESS = 8, 40


def _account_key(purpose: str, email: str) -> str:
    """Guesses are counted against one password, so a new one ends a lock-out, however it was set."""
    # Django's form reads a name in this form, so look-alike spellings are one account.
    name = unicodedata.normalize("NFKC", email).strip().lower()
    people = User.objects.filter(email=name.replace("\0", ""))  # PostgreSQL refuses NUL
    return keyed_digest(purpose, f"{name} {people.values_list('password', flat=True).first()}")


def _network_of(address: str) -> str:
    """One IPv6 customer has a whole /64, so its addresses count as one."""
    if ":" in address:
        with suppress(ValueError):
            return str(ip_network(f"{address}/64", strict=False))
    return address


def take_guess(request: HttpRequest, purpose: str, email: str) -> list[int] | None:
    """The ids of the rows that count it, or None past a limit. It counts first, so that a race gains nothing."""
    address = _network_of(request.META.get("REMOTE_ADDR", ""))
    limits = {_account_key(purpose, email): FOR_AN_ACCOUNT, keyed_digest(f"{purpose}-from", address): FROM_AN_ADDRESS}
    now = timezone.now()
    Guess.objects.filter(Q(at__lt=now - WINDOW) | Q(at__gt=now + WINDOW)).delete()  # the latter are a wrong clock's
    ids = [row.pk for row in Guess.objects.bulk_create(Guess(key=key) for key in limits)]
    if all(Guess.objects.filter(key=key).count() <= limit for key, limit in limits.items()):
        return ids
    Guess.objects.filter(pk__in=ids).delete()
    return None


def forgive(email: str, guess: list[int]) -> None:
    Guess.objects.filter(Q(key=_account_key("sign-in", email)) | Q(pk__in=guess)).delete()
