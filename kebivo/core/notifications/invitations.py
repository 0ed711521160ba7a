"""The link with which a person sets their password, whether they are new or have forgotten it."""

from django.conf import settings
from django.core.mail import EmailMessage
from django.utils.http import urlsafe_base64_encode

from kebivo.core.models import User
from kebivo.core.notifications.channels.base import Outcome
from kebivo.core.notifications.channels.email import NOT_SET_UP, send_mail
from kebivo.core.password_links import link_tokens

DAYS = settings.PASSWORD_RESET_TIMEOUT // 86_400


def password_link(user: User) -> str:
    """It works until it is used, the person signs in or is invited again, or it is too old."""
    code = f"{urlsafe_base64_encode(str(user.pk).encode())}/{link_tokens.make_token(user)}"
    return f"{settings.BASE_URL}/password/{code}/"


def mail_password_link(user: User, *, invited_by: User | None = None) -> Outcome:
    """Sent directly, as the outbox would store the link."""
    if not settings.EMAIL_HOST:
        return NOT_SET_UP
    if invited_by:
        subject = "You are invited to Kebivo"
        opening = f"{invited_by} has invited you to Kebivo, which shows what your company's AI agents got wrong."
    else:
        subject = "Reset your Kebivo password"
        opening = "Someone asked to reset your password. If it wasn't you, you need do nothing."
    text = f"{opening}\n\nChoose a password here. The link works once, within {DAYS} days:\n{password_link(user)}"
    return send_mail(EmailMessage(subject, text, to=[user.email], headers={"Auto-Submitted": "auto-generated"}))
