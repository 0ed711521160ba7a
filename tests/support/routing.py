"""Notes with owners, and readers of where a gap went."""

import pytest
from django.core import mail

from kebivo.core.models import Delivery, Destination
from kebivo.core.notifications.sending import try_delivery
from knowledge.index import Index
from knowledge.models import ProjectLink

NOTES = {
    "it/vpn.md": "# VPN\n\nInstall the VPN client from the software centre.",
    "people/pay.md": "# Payroll\n\nSalaries reach your bank on the 25th.",
    "office/parking.md": "# Parking\n\nCars park in the garage under the building.",
}
VPN, REWORDED = "Where do I install the VPN client from?", "Where can I install the VPN client from?"
IN_OTHER_WORDS = "When do I get my wages?"


def read(notes, **fields):
    Index(notes.set(**fields).row, will_save=True).save()
    return notes


@pytest.fixture
def unread(handbook, project, it, outsider, settings):
    """IT owns the notes on the VPN and pay, nobody the one on parking, and HR is the fallback."""
    settings.EMAIL_HOST = "localhost"
    ProjectLink.objects.create(project=project, knowledge_base=handbook.row)
    return handbook.write(NOTES).set(team=None, owners={"it": it.pk, "people": it.pk})


@pytest.fixture
def notes(unread):
    return read(unread)


def teams(gap):
    return sorted(gap.teams.values_list("name", flat=True))


def why(gap):
    return [f"{line}: {line.text}" for line in gap.history.filter(kind="routed")]


def mailed():
    mail.outbox.clear()
    for delivery in Delivery.objects.filter(status="pending"):
        try_delivery(delivery)
    return sorted(address for sent in mail.outbox for address in sent.recipients())


def listing(name):
    return Destination.objects.create(name=name, type="email", to=[f"{name}@lists.example.com"])
