import re
from dataclasses import replace
from html import escape

from kebivo.core.models import Delivery, Destination
from kebivo.core.notifications.channels.base import Channel, Outcome, check_url, encode, outcome_of
from kebivo.core.outgoing.http import OutgoingError, Reply, send_request

# Slack cuts a message at 40,000 characters, and escaping can make a text five times as long.
LONGEST_TEXT = 7_000
LONGEST_REPLY = 256 * 1024
REMOVED = "The incoming webhook has been removed or switched off, or its address is wrong."
NO_WORKSPACE = "The workspace can't be found, or is no longer active."
NOT_ALLOWED = "An administrator of the workspace doesn't let it post there."
GONE = {
    "no_service": REMOVED,
    "no_service_id": REMOVED,
    "no_active_hooks": REMOVED,
    "invalid_token": REMOVED,
    "no_team": NO_WORKSPACE,
    "team_disabled": NO_WORKSPACE,
    "action_prohibited": NOT_ALLOWED,
    "posting_to_general_channel_denied": NOT_ALLOWED,
    "channel_not_found": "The channel can't be found.",
    "channel_is_archived": "The channel has been archived.",
    "user_not_found": "The person whom it posts to can't be found.",
}
"""Slack's errors after which no message gets through until someone acts."""
BAD_MESSAGE = ("invalid_payload", "no_text")


class SlackChannel(Channel):
    label = "Slack"
    fields = ("url",)
    seconds_between = 1

    def check(self, destination: Destination) -> None:
        check_url(destination)

    def send(self, delivery: Delivery, addresses: list[str]) -> Outcome:
        text = _shortened(delivery.text)
        if delivery.url not in text.split():
            text += f"\n{delivery.url}"
        # With &, < and > escaped and markup off, nobody's words can mention a channel or disguise a link.
        message = {"text": escape(text, quote=False), "mrkdwn": False, "unfurl_links": False, "unfurl_media": False}
        try:
            reply = send_request("POST", delivery.destination.url, body=encode(message), max_bytes=LONGEST_REPLY)
        except OutgoingError as error:
            return Outcome(False, str(error))
        return _explained(reply)


def _shortened(text: str) -> str:
    """Cut between words, so that no link is left in half."""
    if len(text) <= LONGEST_TEXT:
        return text
    whole_words = re.match(r".*\s", text[:LONGEST_TEXT], re.DOTALL)
    kept = whole_words[0].rstrip() if whole_words else text[:LONGEST_TEXT]
    return f"{kept}…\nThe rest is too long for Slack. It is all in Kebivo:"


def _explained(reply: Reply) -> Outcome:
    """Slack's errors are one word in the body. No other body is shown, as it may be any server's page."""
    outcome, word = outcome_of(reply), reply.body.decode(errors="replace").strip()
    if reply.ok or not re.fullmatch(r"[a-z_]{1,60}", word):
        return outcome
    detail = f"Slack answered {reply.status}, {word}."
    if word in GONE:
        return Outcome(False, f"{detail} {GONE[word]}", is_gone=True)
    return replace(outcome, detail=detail, is_final=word in BAD_MESSAGE)
