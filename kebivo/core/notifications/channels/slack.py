from html import escape

from kebivo.core.models import Delivery, Destination
from kebivo.core.notifications.channels.base import Channel, Outcome, check_url, encode, post

# Slack cuts a message at 40,000 characters, and escaping can make a text five times as long.
LONGEST_TEXT = 7_000


class SlackChannel(Channel):
    label = "Slack"
    fields = ("url",)

    def check(self, destination: Destination) -> None:
        check_url(destination)

    def send(self, delivery: Delivery, addresses: list[str]) -> Outcome:
        text = delivery.text[:LONGEST_TEXT]
        if delivery.url not in delivery.text:
            text += f"\n{delivery.url}"
        # With &, < and > escaped and markup off, nobody's words can mention a channel or disguise a link.
        message = {"text": escape(text, quote=False), "mrkdwn": False, "unfurl_links": False, "unfurl_media": False}
        return post(delivery.destination.url, encode(message))
