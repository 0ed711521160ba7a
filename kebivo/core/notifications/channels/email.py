import smtplib
from email.header import Header
from email.utils import parseaddr
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.mail import EmailMessage
from django.core.validators import validate_email

from kebivo.core.models import Delivery, Destination
from kebivo.core.notifications.channels.base import Channel, Outcome
from kebivo.lib.errors import Refusal

NOT_SET_UP = Outcome(False, "Mail isn't set up. Ops can set it up with EMAIL_URL.")


class _Mail(EmailMessage):
    def message(self) -> Any:
        """Django folds a long subject straight after the colon, and leaves a question's own `=?…?=` to be decoded."""
        message = super().message()
        message.replace_header("Subject", Header(str(self.subject), "utf-8", header_name="Subject"))
        return message


class EmailChannel(Channel):
    label = "Email"
    fields = ("to",)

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
        message.send()
    except smtplib.SMTPRecipientsRefused as error:
        return Outcome(False, f"The mail server refused {', '.join(error.recipients)}.")
    except smtplib.SMTPResponseException as error:
        return Outcome(False, f"The mail server answered {error.smtp_code}: {error.smtp_error!r}")
    except OSError as error:
        return Outcome(False, f"The mail server could not be used: {error.strerror or error}.")
    return Outcome(True, "The mail server took it.")
