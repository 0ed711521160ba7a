from typing import Literal

from kebivo.core.models import Destination
from kebivo.lib.errors import Refusal
from kebivo.lib.validation import Several, Spec
from kebivo.site.setup_file.changes import Changes, Name, named


class DestinationSpec(Spec):
    name: Name
    type: Literal["email", "webhook", "slack"] = "email"
    to: Several[str] = []
    url: str = ""
    secret: str = ""

    def apply(self, changes: Changes) -> None:
        from kebivo.core.notifications.destinations import complete_destination

        def check(destination: Destination) -> None:
            if not destination.type:
                raise Refusal("It needs a type: email, webhook or slack.")
            if "secret" in self.model_fields_set and not self.secret:
                raise Refusal("The secret is empty. Leave it out to have one made.")
            if secret := complete_destination(destination):
                changes.secrets.append(f"signing secret of {self.name}, shown only now: {secret}")

        changes.sync(Destination.objects.all(), {"name": self.name}, named(self, "type", "to", "url", "secret"), check)
