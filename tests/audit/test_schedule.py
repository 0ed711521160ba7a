from datetime import UTC, datetime, time, timedelta

import pytest

from audit.schedule import post_due_digests, run_due_audits
from kebivo.core.models import Delivery
from tests.support.audits import FRESH, NOW


@pytest.fixture
def scheduled(handbook, hr_mail):
    handbook.write({"a.md": FRESH}).row.digest_to.add(hr_mail)
    return handbook.set(timezone="Europe/London", digest_at=time(9, 30), created_at=datetime(2026, 1, 1, tzinfo=UTC))


def tick(start, hours):
    for step in range(hours * 2):
        run_due_audits(now := start + timedelta(minutes=30 * step))
        post_due_digests(now)


@pytest.mark.parametrize("start", [datetime(2026, 3, 28, tzinfo=UTC), datetime(2026, 10, 24, tzinfo=UTC)])
def test_each_happens_once_a_day_across_a_clock_change(scheduled, start):
    scheduled.set(audit_at=time(1, 30), digest_at=time(1, 45))

    tick(start, 70)

    assert scheduled.row.runs.count() == Delivery.objects.count() == 3
    assert all(
        len(delivery.text.split("\n")) == 5 and delivery.url in delivery.text for delivery in Delivery.objects.all()
    )


def test_the_digest_waits_for_its_local_time(scheduled):
    scheduled.audit()

    post_due_digests(NOW.replace(hour=8, minute=29))
    assert not Delivery.objects.exists()
    post_due_digests(NOW.replace(hour=8, minute=30))
    assert Delivery.objects.get().text.startswith(
        "🟢 Notes: nothing wrong; 1 note checked; conflicts not checked · http"
    )


def test_a_night_without_an_audit_is_red(scheduled):
    scheduled.audit()

    tick(NOW, 30)

    assert Delivery.objects.latest("id").text.startswith("🔴 The audit of handbook didn't run last night.")


def test_after_a_restart_the_digest_waits_for_the_audit(scheduled):
    scheduled.set(audit_at=time(5))

    post_due_digests(NOW.replace(hour=15))

    assert not Delivery.objects.exists()
