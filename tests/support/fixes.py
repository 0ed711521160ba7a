"""A question, and the notes and audits that its fix needs."""

from datetime import timedelta

from django.utils import timezone

QUESTION = "How many days of leave can I carry over?"


def note(text, days_old=1):
    return f"---\nversion: 1\nstatus: active\nupdated: {timezone.now().date() - timedelta(days_old)}\n---\n{text}"


LEAVE = "# Leave\n\nYou can carry over 5 days of leave."
VPN = {"it/vpn.md": note("# VPN\n\nInstall the client from the software centre.")}


def tonight(notes, checks="notes,behaviour"):
    return notes.audit(checks, now=timezone.now())
