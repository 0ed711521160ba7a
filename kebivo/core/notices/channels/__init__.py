"""One module for each type of destination, with `check(destination)` and `send(delivery)`."""

from kebivo.core.notices.channels import email, slack, webhook
from kebivo.core.notices.channels.base import Channel

CHANNELS: dict[str, Channel] = {"email": email, "webhook": webhook, "slack": slack}
