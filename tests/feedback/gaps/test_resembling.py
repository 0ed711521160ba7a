import pytest
from django.core import mail

from feedback.gaps.models import GapGroup
from feedback.gaps.status import resolve_group
from kebivo.core.items.working import hand_over
from kebivo.core.links import console_path, console_url
from kebivo.core.models import Destination
from tests.support.routing import listing, mailed

FIXED, NEW = "Can I carry over 5 days of leave to next year?", "Can I carry over 10 days of leave to next year?"
FIX = "Added <b>carry-over</b> to the leave note."


@pytest.fixture
def resolved(model, report, hr_mail, owner, settings):
    settings.EMAIL_HOST = "localhost"
    gap = report(FIXED)
    resolve_group(gap, by=owner, note=FIX)
    mailed()
    return gap


def notice():
    mailed()
    [sent] = mail.outbox
    return sent.body


def test_a_new_gap_links_to_the_resolved_one_and_reopens_nothing(resolved, report, owner, signed_in):
    page = signed_in(owner).get(console_path(report(NEW))).text

    assert f'resembles a gap that is resolved: <a class="k-link" href="{console_path(resolved)}">' in page
    assert "Added &lt;b&gt;carry-over" in page
    assert f"It resembles a gap that is resolved: {console_url(resolved)}\nThat gap's fix: {FIX}" in notice()
    assert GapGroup.objects.get(pk=resolved.pk).status == "resolved"
    assert "resembles" not in signed_in(owner).get(console_path(report("Where is the printer?"))).text


def test_a_gap_that_another_team_has_by_the_time_of_sending_is_not_named(resolved, report, owner, it, signed_in):
    gap = report(NEW)
    hand_over(resolved, it, by=owner)

    assert "resembles" not in signed_in(owner).get(console_path(gap)).text + notice()


def test_a_list_that_never_heard_of_the_resolved_gap_is_not_told_of_it(resolved, report, project, hr):
    project.rules.create(name="all-staff", tags=["staff"], team=hr).to.add(listing("staff"))
    report(NEW, tags=["staff"])

    assert "resembles" not in notice()


def test_a_destination_without_text_gets_only_the_link(resolved, report):
    Destination.objects.update(text="none")
    report(NEW)

    assert console_url(resolved) in (body := notice())
    assert "carry" not in body
