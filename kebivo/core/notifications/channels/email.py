import smtplib
import ssl
from email.header import Header
from email.utils import parseaddr
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.mail import EmailMessage, get_connection
from django.core.mail.backends.smtp import EmailBackend
from django.core.mail.message import sanitize_address
from django.core.validators import validate_email

from kebivo.core.models import Delivery, Destination
from kebivo.core.notifications.channels.base import Channel, Outcome
from kebivo.lib.errors import Refusal
from kebivo.lib.text import one_line

NOT_SET_UP = Outcome(False, "Mail isn't set up. Ops can set it up with EMAIL_URL.")
NOT_FOR_GOOD = (530, 552)
"""A 5xx for one address is for good, but for "sign in first", and "too many recipients" (RFC 5321, 4.5.3.1.10)."""
Replies = dict[str, tuple[int, bytes]]


class _Mail(EmailMessage):
    def message(self) -> Any:
        """Django folds a long subject straight after the colon, and leaves a question's own `=?…?=` to be decoded."""
        message = super().message()
        message.replace_header("Subject", Header(str(self.subject), "utf-8", header_name="Subject"))
        return message


class EmailChannel(Channel):
    label = "Email"
    fields = ("to",)
    privacy_fields = ("text",)
    default_text = Destination.Text.FULL

    def check(self, destination: Destination) -> None:
        if not destination.to:
            raise Refusal("It needs at least one email address.")
        for address in destination.to:
            try:
                validate_email(address)
            except ValidationError as error:
                raise Refusal(f"{address!r} is not an email address.") from error

    def send(self, delivery: Delivery, addresses: list[str]) -> Outcome:
        if not settings.EMAIL_HOST:
            return NOT_SET_UP
        if not addresses:
            return Outcome(True, "Everyone here gets it in their daily or weekly mail.")
        body = delivery.text
        if delivery.url not in body:
            body += f"\n\nOpen it in Kebivo:\n{delivery.url}"
        domain = parseaddr(settings.DEFAULT_FROM_EMAIL)[1].rpartition("@")[2]
        headers = {
            "Message-ID": f"<{delivery.pk}@{domain}>",
            "X-Delivery-ID": str(delivery.pk),
            "Auto-Submitted": "auto-generated",
        }
        return send_mail(_Mail(subject=" ".join(delivery.subject.split()), body=body, to=addresses, headers=headers))


def send_mail(message: EmailMessage) -> Outcome:
    try:
        refused = _hand_in(message)
    except smtplib.SMTPRecipientsRefused as error:
        return _outcome(taken=[], refused=_as_typed(error.recipients, message))
    except smtplib.SMTPResponseException as error:
        # A refused sender or password is for ops to mend, after which a later try gets through.
        is_final = isinstance(error, smtplib.SMTPDataError) and error.smtp_code >= 500
        return Outcome(
            False, f"The mail server answered {_said(error.smtp_code, error.smtp_error)}.", is_final=is_final
        )
    except ssl.SSLCertVerificationError as error:
        return Outcome(False, f"The mail server's certificate isn't trusted: {error.verify_message.rstrip('.')}.")
    except ssl.SSLError as error:
        advice = "Ops can check that EMAIL_URL has smtp+tls for STARTTLS, or smtp+ssl for TLS from the start."
        return Outcome(False, f"TLS with the mail server failed ({error.reason}). {advice}")
    except OSError as error:
        cause = str(error.strerror or error).rstrip(".")
        return Outcome(False, f"The mail server could not be used: {cause}. Ops can check EMAIL_URL.")
    return _outcome(taken=[address for address in message.to if address not in refused], refused=refused)


def _hand_in(message: EmailMessage) -> Replies:
    """Returns the addresses that the server refused while it took others, which Django's own `send` throws away."""
    with get_connection() as backend:
        if not isinstance(backend, EmailBackend):
            backend.send_messages([message])
            return {}
        assert backend.connection is not None
        sender, addresses = _on_the_wire(message.from_email), [_on_the_wire(address) for address in message.to]
        refused = backend.connection.sendmail(sender, addresses, message.message().as_bytes(linesep="\r\n"))
    return _as_typed(refused, message)


def _on_the_wire(address: str) -> str:
    return sanitize_address(address, settings.DEFAULT_CHARSET)


def _as_typed(replies: Replies, message: EmailMessage) -> Replies:
    return {address: reply for address in message.to if (reply := replies.get(_on_the_wire(address)))}


def _outcome(*, taken: list[str], refused: Replies) -> Outcome:
    if not refused:
        return Outcome(True, "The mail server took it.", taken_for=tuple(taken))
    for_good = [address for address, (code, _) in refused.items() if code >= 500 and code not in NOT_FOR_GOOD]
    sentences = []
    for address, reply in refused.items():
        verb = "refused" if address in for_good else "put off"
        sentences.append(f"The mail server {verb} {address} ({_said(*reply)}).")
    if taken:
        sentences.append(f"It took it for {', '.join(taken)}.")
    is_final = len(for_good) == len(refused)
    return Outcome(False, " ".join(sentences), is_final=is_final, taken_for=tuple(taken), refused_for=tuple(for_good))


def _said(code: int, text: bytes | str) -> str:
    words = text.decode(errors="replace") if isinstance(text, bytes) else text
    return one_line(f"{code} {words}".replace("\0", ""), 200).rstrip(".")
