import re

import pytest

from audit.models import Finding
from kebivo.core.items.claims import release_lost_claims
from kebivo.core.items.working import claim_item, comment_on
from kebivo.core.links import console_path
from kebivo.core.models import Team


@pytest.fixture(params=["gap", "rejection", "finding"])
def item(request, report, reject, handbook):
    if request.param == "finding":
        handbook.write({"a.md": "No front matter."}).audit()
        return Finding.objects.get()
    return report() if request.param == "gap" else reject()


@pytest.fixture
def press(item, owner, signed_in):
    """press(button, …) presses it as the owner, and returns a function that presses Undo and gives the page."""
    client = signed_in(owner)

    def pressed(button, **fields):
        page = client.post(console_path(item), {"do": button, **fields}, follow=True).text
        return lambda: client.post(re.search(r"/admin/undo/[\w-]+/", page)[0], follow=True).text

    return pressed


def stored(item):
    return type(item).objects.get(pk=item.pk)


def test_someone_who_has_left_the_team_undoes_nothing(item, press, owner, hr):
    undo = press("snooze", day="2999-01-01")
    hr.members.remove(owner)

    assert "no longer yours" in undo()
    assert stored(item).is_snoozed


def test_nor_do_they_take_back_a_hand_over(item, press, owner, hr, it):
    undo = press("hand", team=it.pk)
    hr.members.remove(owner)

    assert "no longer yours" in undo()
    assert stored(item).team_ids() == [it.pk]


def test_a_hand_over_stands_once_the_other_team_has_begun(item, press, it, outsider):
    undo = press("hand", team=it.pk)
    comment_on(stored(item), by=outsider, note="Ours only")

    page = undo()

    assert "Ask them to hand it back" in page
    assert stored(item).team_ids() == [it.pk]


def test_a_refusal_says_what_has_happened_since(item, press, administrator):
    undo = press("snooze", day="2999-01-01")
    claim_item(stored(item), by=administrator)

    assert "Since then: Claimed." in undo()


def test_an_undo_gives_no_claim_back_to_someone_who_has_left(item, press, hr):
    claim_item(item, by=(colleague := hr.members.create(email="second@example.com")))
    undo = press("assign", person="")
    hr.members.remove(colleague)

    assert "can no longer work on it" in undo()
    assert stored(item).assignee is None


def test_an_undo_gives_nothing_back_to_a_deleted_team(item, press, owner, it, hr):
    (legal := Team.objects.create(name="legal")).members.add(owner)
    it.members.add(owner)
    press("hand", team=legal.pk)
    undo = press("hand", team=it.pk)
    legal.delete()

    assert "has been deleted" in undo()
    assert stored(item).team_ids() == [it.pk]


@pytest.mark.parametrize("how", ["removed", "teams cleared", "is_active", "is_read_only"])
def test_a_claim_ends_when_its_holder_can_no_longer_work_on_it(item, owner, hr, how):
    claim_item(item, by=owner)

    if how == "removed":
        hr.members.remove(owner)
    elif how == "teams cleared":
        owner.teams.clear()
    else:
        setattr(owner, how, not getattr(owner, how))
        owner.save()

    assert stored(item).assignee is None
    assert "can no longer work on it" in item.history.last().text


def test_a_claim_outlasts_other_changes_to_its_holder(item, owner, it):
    claim_item(item, by=owner)

    it.members.add(owner)
    it.members.remove(owner)
    owner.save()

    assert stored(item).assignee == owner


def test_a_claim_ends_when_its_pipeline_goes_to_another_team(reject, owner, it):
    claim_item(rejection := reject(), by=owner)
    type(rejection.pipeline).objects.update(team=it)

    release_lost_claims()

    assert stored(rejection).assignee is None
