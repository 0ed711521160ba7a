"""The plain way to do what each shortcut does, and a switch between the two."""

import sys
from contextlib import ExitStack
from unittest import mock

from kebivo.api import validation
from kebivo.core import bulk, tokens
from kebivo.core.batching import Batcher
from kebivo.core.models import Token
from kebivo.site import middleware


def update_rows(rows, fields):
    if rows:
        type(rows[0]).objects.bulk_update(rows, list(fields), batch_size=100)


def upsert_rows(model, columns, rows, *, unique):
    model.objects.bulk_create(
        [model(**dict(zip(columns, row, strict=True))) for row in rows],
        update_conflicts=True,
        unique_fields=columns[:unique],
        update_fields=columns[unique:],
    )


def read_tokens(digests):
    return {token.digest: token for token in Token.objects.select_related("project").filter(digest__in=digests)}


PLAIN_WAYS = {
    "update_rows": (bulk, "update_rows", update_rows),
    "upsert_rows": (bulk, "upsert_rows", upsert_rows),
    "the token's prepared query": (tokens._lookups, "work", read_tokens),
    "batches": (Batcher, "do", lambda batcher, item: batcher.work([item])),
    "the API's short way": (middleware, "API_PREFIX", "no path"),
    "the kept serializer": (validation, "_instance", lambda serializer: serializer()),
}


def without(shortcut):
    """Puts the plain way in the shortcut's place, in every module that has imported it, until the block ends."""
    patches = ExitStack()
    if shortcut:
        home, name, plain = PLAIN_WAYS[shortcut]
        original = getattr(home, name)
        users = [module for module in list(sys.modules.values()) if vars(module).get(name) is original]
        for user in {home, *users}:
            patches.enter_context(mock.patch.object(user, name, plain))
    return patches
