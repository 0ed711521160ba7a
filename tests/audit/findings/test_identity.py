"""A finding stays one finding, with its marks, and belongs to whoever owns its notes."""

import hashlib
from importlib import import_module

import pytest
from django.apps import apps

from audit.models import Finding
from audit.reporting.mail import tell_teams
from audit.triage import mark_noise
from kebivo.core.items.working import claim_item, hand_over
from kebivo.core.links import console_path
from kebivo.core.models import Agent, Delivery
from kebivo.lib.errors import Conflict
from knowledge.editing import save_knowledge_base
from knowledge.models import Note
from tests.support.audits import FRESH, NOW, message

OVERVIEW = FRESH + "[more](overview.md)"
CONFLICT = {
    "pay/refunds.md": FRESH + "# Refunds\n\nThe refund window is 30 days.",
    "kit/answers.md": FRESH + "# Answers\n\nThe door code is secret.\n\nThe refund window is 90 days.",
}
REVENUE = [
    message("Our plans are secret. Revenue for April was $10,000, per a.md.", agent="sales"),
    message("Revenue for April was $20,000, per a.md.", agent="helpdesk"),
]


def test_two_missing_files_of_one_name_are_two_findings(handbook, owner):
    handbook.write({"pay/a.md": OVERVIEW, "kit/b.md": OVERVIEW}).audit()
    for finding in Finding.objects.all():
        mark_noise(finding, by=owner)

    flags = handbook.write({"new/c.md": OVERVIEW, "pay/d.md": OVERVIEW}).audit().flags

    assert ([flag.path for flag in flags], Finding.objects.count()) == (["new/c.md"], 3)


@pytest.mark.parametrize("is_saved_in_the_console", [True, False])
def test_a_new_owner_takes_over_its_links_with_their_marks(handbook, owner, it, is_saved_in_the_console):
    handbook.write(dict.fromkeys(["pay/a.md", "kit/b.md"], FRESH + "[[gone]]")).audit()
    claim_item(Finding.objects.get(), by=owner)
    mark_noise(Finding.objects.get(), by=owner)

    handbook.set(owners={"kit": it.pk})
    if is_saved_in_the_console:
        save_knowledge_base(handbook.row, projects=[])
        assert Finding.objects.visible_to(owner).get().where == "pay/a.md"

    assert handbook.audit().flags == []
    assert {(each.where, each.team.name, each.status, each.assignee) for each in Finding.objects.all()} == {
        ("pay/a.md", "hr", "open", owner),
        ("kit/b.md", "it", "open", None),
    }
    history = [line.what for line in Finding.objects.get(team=it).history.all()]
    assert history == ["Claimed", "Marked as noise", "Now owned by it", "Unassigned"]


def test_a_hand_over_is_not_undone_to_a_team_that_has_lost_the_note(handbook, owner, it):
    handbook.write({"kit/b.md": ""}).audit()
    finding = Finding.objects.get()
    before = finding.state()
    hand_over(finding, it, by=owner)
    handbook.set(owners={"kit": it.pk})

    with pytest.raises(Conflict, match="changed owner since"):
        finding.put_back(before)


def test_links_stored_under_their_bare_name_carry_over_without_twins(handbook, owner, hr):
    handbook.write({"pay/a.md": OVERVIEW}).audit()
    places = [{"path": path, "line": 6, "target": "overview.md"} for path in ("pay/a.md", "kit/b.md")]
    key = hashlib.sha256(f"broken_link\n{hr.pk}\noverview".encode()).hexdigest()[:40]
    Finding.objects.update(key=key, identity="", places=places, paths="\npay/a.md\nkit/b.md\n")
    claim_item(Finding.objects.get(), by=owner)
    mark_noise(Finding.objects.get(), by=owner)

    for _ in range(2):
        assert handbook.write({"kit/b.md": OVERVIEW}).audit().flags == []

    assert sorted(each.where for each in Finding.objects.all()) == ["kit/b.md", "pay/a.md"]
    for finding in Finding.objects.all():
        assert (finding.status, finding.is_noise, finding.assignee) == ("open", True, owner)
        assert [line.what for line in finding.history.all()] == ["Claimed", "Marked as noise"]


def test_both_sides_own_a_conflict_and_see_only_its_sentences(handbook, model, it, owner, outsider, signed_in, mailbox):
    handbook.set(owners={"kit": it.pk}).write(CONFLICT).audit()
    tell_teams(NOW.date())
    finding = Finding.objects.get()

    for user, theirs in ((owner, "kit/answers.md"), (outsider, "pay/refunds.md")):
        client = signed_in(user)
        page, other = client.get(console_path(finding)).text, console_path(Note.objects.get(path=theirs))
        assert all(text in page for text in ("is 30 days", "is 90 days"))
        assert not any(text in page for text in ("door code", other))
        assert console_path(finding) in client.get(console_path(Note.objects.exclude(path=theirs).get())).text
    assert Delivery.objects.count() == 2


def test_both_agents_teams_own_a_metric_conflict(handbook, it, owner, outsider, signed_in):
    Agent.objects.create(name="helpdesk", team=it)
    handbook.write({"a.md": FRESH}).log(*REVENUE).audit("drift")
    finding = Finding.objects.get()

    for user in (owner, outsider):
        page = signed_in(user).get(console_path(finding)).text
        assert "$10,000" in page
        assert "secret" not in page

    Finding.objects.update(other_team=None, agents="")
    import_module("audit.migrations.0005_agents_of_findings").name_agents(apps, None)
    assert Finding.objects.values_list("other_team", "agents").get() == (finding.other_team_id, finding.agents)


def test_noise_on_front_matter_hides_only_the_faults_that_it_had(handbook, owner):
    handbook.write({"a.md": "---\nupdated: 2026-05-20\n---\n"}).audit()
    mark_noise(Finding.objects.get(), by=owner)

    assert handbook.write({"a.md": "---\nversion: 1\nupdated: 2026-05-20\n---\n"}).audit().flags == []
    assert handbook.write({"a.md": "---\nupdated: 2026-05-20\n---\n"}).audit().flags == []
    assert handbook.write({"a.md": "---\nupdated: soon\n---\n"}).codes("notes") == ["front_matter_invalid"]
    assert Finding.objects.get().is_waiting


def test_knowledge_bases_that_share_transcripts_report_each_fault_once(handbook, tmp_path, hr):
    handbook.write({"leave.md": FRESH})
    handbook.log(message("See leave.md and vpn.md."), message("See made-up.md."), message("Ask pat.jones@gmail.com."))
    row = type(handbook.row).objects.create(name="it", path=str(tmp_path / "it"), activity=handbook.row.activity)
    other = type(handbook)(tmp_path / "it", row).write({"vpn.md": FRESH})

    assert handbook.codes() == ["broken_citation", "personal_data"]
    outcome = other.audit("rules,drift")

    assert (outcome.flags, Finding.objects.count()) == ([], 2)
    assert "1 listed under another knowledge base" in outcome.lines[1]["text"]
