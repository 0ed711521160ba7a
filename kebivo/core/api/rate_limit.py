import math
from datetime import timedelta

from django.conf import settings
from django.db.models import Case, F, Q, Value, When
from django.utils import timezone

from kebivo.core.api.errors import ApiError
from kebivo.core.models import RateWindow, Token

WINDOW = timedelta(minutes=1)


def spend_request(token: Token) -> None:
    """Count one request in the token's minute, which starts with its first request after the last one ended."""
    if not settings.RATE_LIMIT or _take(token):
        return
    now = timezone.now()
    window, _ = RateWindow.objects.get_or_create(token=token, defaults={"started_at": now})
    if not _take(token):
        wait = max(1, math.ceil((window.started_at + WINDOW - now).total_seconds()))
        message = f"This token may make {settings.RATE_LIMIT} requests a minute."
        raise ApiError(429, "rate_limited", message, retry_after=wait)


def _take(token: Token) -> bool:
    now = timezone.now()
    is_over = Q(started_at__lte=now - WINDOW)
    return bool(
        RateWindow.objects.filter(is_over | Q(used__lt=settings.RATE_LIMIT), token=token).update(
            used=Case(When(is_over, then=Value(1)), default=F("used") + 1),
            started_at=Case(When(is_over, then=Value(now)), default=F("started_at")),
        )
    )
