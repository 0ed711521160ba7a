"""Makes a request that creates something safe to send again."""

import hashlib
import json
import re
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils import timezone

from kebivo.api.errors import ApiError
from kebivo.core.models import IdempotencyKey, Project

KEPT_FOR = timedelta(days=7)
KEY_PATTERN = r"^[!-~]{1,255}$"
Reply = dict[str, Any]


def once(project: Project, key: str | None, *, content: object, create: Callable[[], Reply]) -> tuple[Reply, bool]:
    """The reply of `create`, or the first one for this key, and whether it is such a replay."""
    if key is None:
        return create(), False
    if not re.fullmatch(KEY_PATTERN, key):
        message = "An idempotency key has 1 to 255 printable ASCII characters and no space."
        raise ApiError(400, "invalid_idempotency_key", message)
    digest = hashlib.sha256(json.dumps(content, sort_keys=True, default=str).encode()).hexdigest()
    same_key = IdempotencyKey.objects.filter(project=project, key=key)
    if not same_key.exists():
        try:
            with transaction.atomic():
                # The key goes in first, so that a racing twin waits here and never runs `create`.
                row = IdempotencyKey.objects.create(project=project, key=key, content_digest=digest, reply={})
                row.reply = create()
                row.save(update_fields=["reply"])
                return row.reply, False
        except IntegrityError:
            if not same_key.exists():
                raise
    first = same_key.get()
    if first.content_digest != digest:
        raise ApiError(409, "idempotency_conflict", "This idempotency key was used for other content.")
    return first.reply, True


def is_known(project: Project, key: str | None) -> bool:
    if key is None or not re.fullmatch(KEY_PATTERN, key):
        return False
    return IdempotencyKey.objects.filter(project=project, key=key).exists()


def old_keys() -> QuerySet[IdempotencyKey]:
    return IdempotencyKey.objects.filter(created_at__lt=timezone.now() - KEPT_FOR)


def drop_old_keys() -> None:
    while batch := list(old_keys().values_list("pk", flat=True)[:5000]):
        IdempotencyKey.objects.filter(pk__in=batch).delete()
