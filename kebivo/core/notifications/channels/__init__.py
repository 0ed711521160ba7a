"""One module for each type of destination, with `check(destination)` and `send(delivery)`."""

from kebivo.core.notifications.channels import email, slack, webhook
from kebivo.core.notifications.channels.base import Channel

CHANNELS: dict[str, Channel] = {"email": email, "webhook": webhook, "slack": slack}
