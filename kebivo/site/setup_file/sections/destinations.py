from typing import Any, Literal

from kebivo.core.models import Destination
from kebivo.core.notifications.channels import CHANNELS
from kebivo.core.notifications.destinations import check_mailbox, complete_destination
from kebivo.lib.errors import Refusal
from kebivo.lib.validation import Several, Spec
from kebivo.site.setup_file.changes import Changes, Name, named


class DestinationSpec(Spec):
    name: Name
    type: Literal[tuple(CHANNELS)] = "email"  # type: ignore[valid-type]
    to: Several[str] = []
    url: str = ""
    secret: str = ""
    config: dict[str, Any] = {}

    def apply(self, changes: Changes) -> None:
        def check(destination: Destination) -> None:
            if destination.team:
                check_mailbox(destination.team, type=destination.type, to=self.to)
            if "secret" in self.model_fields_set and not self.secret:
                raise Refusal("The secret is empty. Leave it out to have one made.")
            if secret := complete_destination(destination):
                changes.secrets.append(f"signing secret of {self.name}, shown only now: {secret}")

        values = named(self, "type", "to", "url", "secret", "config")
        changes.sync(Destination.objects.all(), {"name": self.name}, values, check)
