"""What the console says of routing by note: in a gap's history, the preview and the warnings."""

from django.urls import reverse

from feedback.gaps.models import EventType
from kebivo.core.items.working import hand_over
from kebivo.core.links import console_path
from kebivo.core.models import Project
from kebivo.site.setup_warnings.find import setup_warnings
from knowledge.models import ProjectLink
from knowledge.search.chunking import cut_notes
from tests.support.routing import VPN, read, teams


def test_the_history_names_the_note_only_to_those_who_may_see_it(notes, report, hr, owner, outsider, signed_in):
    gap = report(VPN)
    assert "The note: it/vpn.md" in signed_in(outsider).get(console_path(gap)).text

    hand_over(gap, hr, by=outsider)

    page = signed_in(owner).get(console_path(gap)).text
    assert "owns the closest note" in page
    assert "vpn.md" not in page


def test_the_preview_says_who_may_get_it(unread, project, administrator, signed_in):
    def preview():
        asked = {"project": project.pk, "event_type": EventType.GAP}
        return signed_in(administrator).get(reverse("admin:feedback_rule_try"), asked).text

    assert "haven't all been read" in preview()
    read(unread)
    cut_notes(None)
    page = preview()
    assert "haven't all been read" not in page
    for words in ("its closest note in handbook", "<td>it</td>", "Only words are compared", "With no close note"):
        assert words in page
    ProjectLink.objects.all().delete()
    assert "no notes to route by" in preview()


def test_the_history_leads_an_administrator_to_a_note_of_no_team(notes, report, administrator, owner, signed_in):
    gap = report("Do cars park in the garage?")

    page = signed_in(administrator).get(console_path(gap)).text
    assert f'<a href="{console_path(notes.row.notes.get(path="office/parking.md"))}">Open the note</a>' in page
    assert '?q=office%2Fparking.md">Choose its owner</a>' in page
    assert "parking.md" not in signed_in(owner).get(console_path(gap)).text


def test_set_up_warnings_say_why_notes_route_nothing(notes, project, hr):
    def warned():
        return " ".join(each.text for each in setup_warnings(Project))

    assert warned() == ""
    read(notes, owners={"it": hr.pk})
    assert "no active member, so nobody is told: hr." in warned()
    read(notes, owners={})
    assert "no note of handbook has an owner" in warned()
    project.rules.create(name="all", team=hr)
    assert "the rule “all” matches every report" in warned()
    Project.objects.update(route_by_note=False)
    assert warned() == ""


def test_administrators_are_warned_once_a_gap_finds_no_team(notes, report, project, hr, administrator, signed_in):
    Project.objects.update(fallback_team=None)
    report(VPN)
    assert not setup_warnings(Project)

    assert teams(report("Zebras?")) == []

    assert (
        f'{console_path(project)}">Project {project}</a>: It has no fallback team'
        in signed_in(administrator).get("/admin/").text
    )
    Project.objects.update(fallback_team=hr)
    assert not setup_warnings(Project)


def test_a_gaps_page_says_when_its_closest_note_is_too_far_off(notes, report, administrator, signed_in, monkeypatch):
    routed, client = report(VPN), signed_in(administrator)
    assert "too far off" not in client.get(console_path(routed)).text

    monkeypatch.setattr("knowledge.search.retrieval.CLOSE_AT", 2)
    stray = report("Salaries reach my bank when?")

    assert teams(stray) == ["hr"]
    assert "too far off to route by" in client.get(console_path(stray)).text
