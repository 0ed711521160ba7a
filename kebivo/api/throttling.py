"""Counts each token's requests in the database, so that the limit holds across web processes."""

import math
import threading
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from kebivo.api import errors
from kebivo.core.models import RateWindow, Token

WINDOW = timedelta(minutes=1)
SHARE, LARGEST_BLOCK = 200, 100
"""A process takes a 200th of what is left at a time, which saves commits and near the limit is one request."""

_taken: dict[UUID, tuple[int, datetime]] = {}
"""For each token: the requests that this process has counted and not yet let in, and when their minute ends."""
_lock = threading.Lock()


class TokenRateThrottle(BaseThrottle):
    def allow_request(self, request: Request, view: Any) -> bool:
        self.seconds = _count_request(view.token)
        return self.seconds is None

    def wait(self) -> int | None:
        return self.seconds


def spend_request(token: Token) -> None:
    if (seconds := _count_request(token)) is not None:
        raise errors.rate_limited(seconds)


def _count_request(token: Token) -> int | None:
    """Count it in the token's minute, which starts with its first request after the last one ended.

    Returns the seconds to wait, if the minute's requests are used up.
    """
    if not settings.RATE_LIMIT:
        return None
    now = timezone.now()
    with _lock:
        left, ends_at = _taken.get(token.pk, (0, now))
        if left and now < ends_at <= now + 2 * WINDOW:
            _taken[token.pk] = (left - 1, ends_at)
            return None
    block, ends_at = _take_block(token)
    if not block:
        return max(1, math.ceil((ends_at - now).total_seconds()))
    with _lock:
        # Another thread may have taken a block meanwhile. What it left counts only in the same minute.
        left, earlier_end = _taken.get(token.pk, (0, now))
        if earlier_end != ends_at:
            left = 0
        _taken[token.pk] = (left + block - 1, ends_at)
    return None


@transaction.atomic
def _take_block(token: Token) -> tuple[int, datetime]:
    now = timezone.now()
    window, _ = RateWindow.objects.select_for_update().get_or_create(token=token, defaults={"started_at": now})
    if abs(now - window.started_at) >= WINDOW:  # one far ahead was started by a wrong clock
        window.started_at, window.used = now, 0
    left = max(0, settings.RATE_LIMIT - window.used)
    if block := min(left, LARGEST_BLOCK, 1 + left // SHARE):
        window.used += block
        window.save()
    return block, window.started_at + WINDOW
