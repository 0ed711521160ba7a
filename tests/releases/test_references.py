"""The deliveries of 0.8.0 get their references from their keys and links."""

from importlib import import_module

from django.apps import apps

from kebivo.core.blanking import REMOVED
from kebivo.core.links import console_url
from kebivo.core.models import Delivery
from kebivo.site.erasure import erase

migration = import_module("kebivo.core.migrations.0003_references_for_earlier_deliveries")


def test_erasure_finds_what_lists_a_gap_and_spares_someone_elses_report(report, hr_mail):
    group, other = report("Shared?", user_reference="u"), report("Other?")
    report("Shared?")
    Delivery.objects.all().delete()
    own, theirs = group.reports.order_by("id")
    for key, url, text in [
        (f"report:{own.pk}", console_url(group), "Shared?"),
        (f"report:{theirs.pk}", console_url(group), "Shared?"),
        ("fix:1", console_url(group), "Shared?"),
        ("weekly:1", "/admin/", f"Other?\n{console_url(other)}\n\nShared?\n{console_url(group)}"),
        ("weekly:2", "/admin/", f"Other?\n{console_url(other)}"),
    ]:
        hr_mail.deliveries.create(key=key, subject="", text=text, url=url, payload={})

    migration.add_references(apps, None)
    erase(user="u")

    assert {each.key for each in Delivery.objects.exclude(text=REMOVED)} == {f"report:{theirs.pk}", "weekly:2"}
