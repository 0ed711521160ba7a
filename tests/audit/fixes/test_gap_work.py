import json
from datetime import timedelta

import pytest
from django.utils import timezone

from audit.fixes.edits.reading import check_edits
from audit.fixes.gap_work import is_work_due, store_work
from feedback.coverage.gaps import judge_gaps
from feedback.gaps.backlog import steps
from feedback.gaps.merging import merge_groups, split_group, undo_regrouping
from feedback.gaps.models import GapWork
from feedback.gaps.status import resolve_group
from feedback.gaps.transfer.exporting import as_csv, as_json_lines
from kebivo.core.items.working import claim_item, hand_over
from kebivo.core.links import console_path
from kebivo.core.models import Agent, Project, Team
from kebivo.site.erasure import erase
from knowledge.index import Index
from knowledge.search.chunking import cut_notes
from tests.support.fixes import LEAVE, QUESTION, note, tonight

GAPS = "/admin/feedback/gapgroup/"
OTHER = "Is there a pension scheme?"


def work_for(group):
    store_work()
    assert not is_work_due()
    return GapWork.objects.values_list("kind", "cause", "note__path").get(group=group)


def teams_of(group):
    check_edits()
    judge_gaps()
    store_work()
    return sorted(group.teams.values_list("name", flat=True))


@pytest.fixture
def write(notes, model, ranker):
    def and_read(files):
        tonight(notes.write(files), "notes")
        cut_notes(model)

    and_read({"leave.md": note(LEAVE)})
    return and_read


@pytest.fixture
def missed(write, report, it):
    """HR's gap, whose answer IT's agent missed."""
    Agent.objects.create(name="helper", team=it)
    return report(QUESTION, agent_id="helper", user_reference="ann")


def test_the_work_follows_the_notes_and_the_page_agrees(write, report, notes, signed_in, owner):
    group = report(QUESTION)
    assert work_for(group) == ("look", "unchecked", "leave.md")
    for files, expected in [
        ({}, ("missed", "missed", "leave.md")),
        ({"leave.md": note(LEAVE, 400)}, ("correct", "stale", "leave.md")),
        ({"leave.md": note(LEAVE).replace("active", "archived")}, ("write", "uncovered", None)),
    ]:
        write(files)
        judge_gaps()
        assert work_for(group) == expected
        assert f"{GapWork.objects.get()}</span> <strong>Likely" in signed_in(owner).get(console_path(group)).text

    write({"leave.md": note(LEAVE), "faq.md": note("# FAQ\n\nYou can carry over 10 days of leave.")})
    assert work_for(group)[:2] == ("correct", "conflict")


def test_the_agent_is_not_blamed_when_the_gaps_own_note_is_gone(write, notes, missed, signed_in, owner):
    write({"carrying.md": note("# Carrying over\n\nAsk before December.")})
    missed.history.create(kind="routed", note_path="carrying.md")
    judge_gaps()
    assert work_for(missed)[0] == "missed"

    (notes.folder / "carrying.md").unlink()
    write({})
    judge_gaps()

    assert work_for(missed)[:2] == ("look", "unsure")
    assert "the note that was closest has been deleted" in signed_in(owner).get(console_path(missed)).text


def test_write_lapses_as_soon_as_a_note_is_written(write, report):
    group = report(OTHER)
    judge_gaps()
    assert work_for(group)[0] == "write"

    write({"pension.md": note("# Pension\n\nThere is a pension scheme for all staff.")})

    assert work_for(group) == ("look", "unchecked", "pension.md")


def test_an_edit_that_cannot_bear_on_a_gap_leaves_its_work(write, report, notes):
    text = LEAVE + "\n\n## Parking\n\nA permit for the garage costs ${}."
    write({"leave.md": note(text.format(5))})
    groups = report(QUESTION), report(OTHER)
    judge_gaps()
    before = [work_for(group) for group in groups]
    assert [kind for kind, _, _ in before] == ["missed", "write"]

    Index(notes.write({"leave.md": note(text.format(6))}).row, will_save=True).save()
    assert [work_for(group) for group in groups] == before
    write({})
    assert [work_for(group) for group in groups] == before

    write({"leave.md": note(text.format(6).replace("5 days", "some days"))})
    assert [work_for(group)[0] for group in groups] == ["look", "write"]


def test_an_owner_overrules_a_verdict_until_the_note_changes(missed, write, signed_in, owner, outsider):
    teams_of(missed)
    path = console_path(missed)
    assert signed_in(outsider).post(path, {"do": "deny"}).status_code == 422
    client, press = signed_in(owner), f"deny?passage={GapWork.objects.get().passage_id}"
    assert f'value="{press}"' in client.get(path).text
    assert client.post(path, {"do": "deny?passage=0"}).status_code == 409

    assert 'value="undeny"' in client.post(path, {"do": press}, follow=True).text
    assert (GapWork.objects.get().kind, teams_of(missed)) == ("write", ["hr"])
    assert missed.history.filter(actor=owner, what__startswith="Said that").exists()
    client.post(path, {"do": "undeny"})
    assert (GapWork.objects.get().kind, teams_of(missed)) == ("missed", ["hr", "it"])

    client.post(path, {"do": press})
    write({"vpn.md": note("# VPN\n\nInstall the client.")})
    assert (teams_of(missed), work_for(missed)[1]) == (["hr"], "denied")
    write({"leave.md": note(LEAVE + " Ask first.")})
    assert (teams_of(missed), work_for(missed)[1]) == (["hr"], "edited")


def test_a_note_grows_stale_by_itself(write, report, monkeypatch):
    group, later = report(QUESTION), timezone.now() + timedelta(days=400)
    work_for(group)
    monkeypatch.setattr(timezone, "now", lambda: later)

    assert work_for(group)[1] == "stale"


def test_with_no_notes_it_is_never_write(report, signed_in, owner):
    group = report()
    assert list(signed_in(owner).get(f"{GAPS}?work=look").context["cl"].result_list) == [group]

    assert work_for(group) == ("look", "no_notes", None)
    assert "Its project has no notes" in signed_in(owner).get("/admin/").text


def test_an_erased_question_keeps_no_note(missed):
    teams_of(missed)
    erase(user="ann")

    assert work_for(missed) == ("look", "unchecked", None)


def test_lists_exports_and_the_api_carry_it(missed, project, signed_in, owner, api):
    teams_of(missed)
    client, work = (
        signed_in(owner),
        {"work": "missed", "note": {"path": "leave.md", "title": "Leave", "heading": "Leave"}},
    )

    assert work.items() <= api().get("/api/v1/groups").json()["items"][0].items()
    assert work.items() <= json.loads(next(as_json_lines(project)))["group"].items()
    assert ',"missed","leave.md"' in list(as_csv(project))[1]
    assert b'"The agent missed it","leave.md","Leave"' in client.get(f"{GAPS}export/?work=missed").getvalue()
    assert not client.get(f"{GAPS}?work=write").context["cl"].result_list

    resolve_group(missed, by=owner, note="")
    closed = api().get("/api/v1/groups?status=resolved").json()["items"][0]
    assert (closed["work"], closed["note"]) == (None, None)


def test_the_agents_team_gets_the_gap_but_not_the_notes_name(missed, signed_in, outsider):
    assert teams_of(missed) == ["hr", "it"]
    assert str(missed.history.last()) == "Also sent to it"
    client, note_id = signed_in(outsider), GapWork.objects.get().note_id

    for path in ("/admin/", GAPS, f"{GAPS}?note={note_id}", f"{GAPS}export/"):
        page = client.get(path).getvalue().decode()
        assert QUESTION in page
        assert "leave.md" not in page
        assert "Leave" not in page


def test_the_agents_team_loses_it_with_the_work_unless_they_claimed_it(missed, write, outsider):
    teams_of(missed)
    write({"leave.md": note(LEAVE, 400)})
    assert teams_of(missed) == ["hr"]
    assert str(missed.history.last()) == "No longer with it"

    write({"leave.md": note(LEAVE)})
    teams_of(missed)
    claim_item(missed, by=outsider)
    write({"leave.md": note(LEAVE, 400)})
    assert teams_of(missed) == ["hr", "it"]


def test_not_after_a_hand_over(missed, hr, owner):
    hand_over(missed, hr, by=owner)

    assert teams_of(missed) == ["hr"]


def test_not_for_a_project_that_does_not_route_by_note(missed):
    teams_of(missed)
    Project.objects.update(route_by_note=False)

    assert teams_of(missed) == ["hr"]


def test_routing_the_backlog_moves_its_owner_and_keeps_the_agents_team(missed, project, notes, administrator):
    teams_of(missed)
    notes.row.notes.update(team=Team.objects.create(name="legal"))

    rerouting = steps.start_preview(project, by=administrator)
    steps.advance_all()
    steps.start_moves(rerouting, by=administrator)
    steps.advance_all()

    assert teams_of(missed) == ["it", "legal"]


def test_it_follows_the_wording_through_merges_and_splits(missed, report, owner):
    other = report(OTHER)
    teams_of(missed)

    merge = merge_groups(missed, into=other, by=owner)
    assert teams_of(other) == ["hr"]
    undo_regrouping(merge, by=owner)
    assert (teams_of(missed), teams_of(other)) == (["hr", "it"], ["hr"])

    merge_groups(other, into=missed, by=owner)
    split = split_group(missed, [missed.fingerprints.get(question=OTHER).pk], by=owner)
    assert (teams_of(missed), teams_of(split)) == (["hr", "it"], ["hr"])
