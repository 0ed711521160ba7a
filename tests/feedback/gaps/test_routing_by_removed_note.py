"""A deleted note's questions still reach the team that owned it."""

from datetime import timedelta

import pytest
from django.utils import timezone

from audit.briefs.links import brief_path
from kebivo.core.items.working import hand_over
from kebivo.core.links import console_path
from knowledge.models import EarlierText
from tests.support.routing import IN_OTHER_WORDS, NOTES, VPN, read, teams, why

PAY = "people/pay.md"


def remove(notes, path):
    (notes.folder / path).unlink()
    return read(notes)


def test_its_team_gets_the_gap_and_alone_learns_which_note_it_was(model, notes, report, hr, owner, outsider, signed_in):
    remove(notes, PAY)

    gap = report(IN_OTHER_WORDS)

    assert why(gap) == ["Routed to it: No rule matched, and it owned the closest note, which has been deleted."]
    pages = [console_path(gap), "/admin/", brief_path([gap.pk])]
    for page in pages:
        assert f"{PAY}, has been deleted." in signed_in(outsider).get(page).text, page
    assert "owns the closest note" in why(report(VPN))[0]
    hand_over(gap, hr, by=outsider)
    for page in pages:
        text = signed_in(owner).get(page).text
        assert (IN_OTHER_WORDS in text, PAY in text) == (True, False), page


@pytest.mark.parametrize("added", ["", " Ask if not."])
def test_a_note_that_moves_after_routing_is_not_called_deleted(model, notes, report, administrator, signed_in, added):
    text = f"---\ntitle: Pay\n---\n{NOTES[PAY]}"
    read(notes.write({PAY: text}))
    gap = report(IN_OTHER_WORDS)
    assert gap.history.filter(note_path=PAY).exists()

    remove(notes.write({"people/salaries.md": text + added}), PAY)

    for page in (console_path(gap), "/admin/", brief_path([gap.pk])):
        assert "has been deleted" not in signed_in(administrator).get(page).text, page


def test_the_owner_that_the_note_named_counts(model, notes, report):
    read(notes.write({"office/parking.md": f"---\nowner: it\n---\n{NOTES['office/parking.md']}"}))
    remove(notes, "office/parking.md")

    assert teams(report("Where do I park my car?")) == ["it"]


def test_a_moved_note_is_its_new_owners(model, notes, report, hr, it):
    notes.write({"money/pay.md": f"{NOTES[PAY]} Ask if not."}).set(owners={"people": it.pk, "money": hr.pk})
    remove(notes, PAY)

    assert why(report(IN_OTHER_WORDS)) == ["Routed to hr: No rule matched, and hr owns the closest note."]


@pytest.mark.parametrize(("front_matter", "days"), [("", 31), ("---\nstatus: archived\n---\n", 0)])
def test_one_that_went_long_ago_or_was_retired_first_counts_for_nothing(model, notes, report, front_matter, days):
    remove(read(notes.write({PAY: front_matter + NOTES[PAY]})), PAY)
    EarlierText.objects.update(until=timezone.now() - timedelta(days))

    assert teams(report(IN_OTHER_WORDS)) == ["hr"]
