import base64
import binascii
import secrets

from django.utils import timezone
from standardwebhooks.webhooks import Webhook

from kebivo.core.models import Delivery, Destination
from kebivo.core.notifications.channels.base import Channel, Outcome, check_url, encode, post
from kebivo.lib.errors import Refusal

PREFIX = "whsec_"


def new_secret() -> str:
    return PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


class WebhookChannel(Channel):
    label = "Webhook"
    fields = ("url", "secret")
    folds_bursts = False  # a program needs every event

    def make_secret(self) -> str:
        return new_secret()

    def check(self, destination: Destination) -> None:
        check_url(destination)
        encoded = destination.secret.removeprefix(PREFIX).rstrip("=")
        try:
            key = base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
        except (binascii.Error, ValueError):
            key = b""
        if not key:
            raise Refusal(f"The secret must be {PREFIX} followed by base64. Leave it out to have one made.")

    def send(self, delivery: Delivery, addresses: list[str]) -> Outcome:
        delivery_id, now = str(delivery.pk), timezone.now()
        body = encode({"schema_version": "1.0", "delivery_id": delivery_id, **delivery.payload})
        headers = {
            "webhook-id": delivery_id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": Webhook(delivery.destination.secret).sign(delivery_id, now, body.decode()),
            "X-Delivery-ID": delivery_id,
        }
        return post(delivery.destination.url, body, headers)
