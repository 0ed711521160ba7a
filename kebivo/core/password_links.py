"""The secret part of a link with which a person chooses a password."""

from typing import Any

from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.db.models import F

from kebivo.core.models import User


class _Tokens(PasswordResetTokenGenerator):
    def _make_hash_value(self, user: Any, timestamp: int) -> str:
        value = super()._make_hash_value(user, timestamp)
        if user.links_issued or user.times_switched:  # until then, a link that an earlier release made still works
            value += f" {user.links_issued} {user.times_switched}"
        return value


link_tokens = _Tokens()


def void_earlier_links(user: User) -> None:
    User.objects.filter(pk=user.pk).update(links_issued=F("links_issued") + 1)
    user.refresh_from_db(fields=["links_issued"])
