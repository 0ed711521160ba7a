"""Route the backlog again. Without the sentence model, notes are found by their words."""

from datetime import timedelta
from io import StringIO

import pytest
from django.core import mail
from django.core.management import CommandError, call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import timezone

from feedback.gaps.backlog import moving, previewing, steps
from feedback.gaps.backlog.hints import MANY
from feedback.gaps.backlog.summary import sections_of
from feedback.gaps.grouping.reports import group_pending
from feedback.gaps.merging import merge_groups
from feedback.gaps.models import GapGroup, Listener, Report, Rerouting, Routing
from feedback.gaps.status import resolve_group
from kebivo.core.database import prepare_database
from kebivo.core.items.working import claim_item, comment_on, hand_over
from kebivo.core.links import console_path
from kebivo.core.models import Delivery, Destination, Project, Team
from kebivo.core.teams import delete_team
from kebivo.lib.errors import Conflict, Refusal
from kebivo.site.erasure import erase
from knowledge.search.chunking import cut_notes
from tests.support.routing import VPN, listing, mailed, read, teams, why

PAY, PARKING = "Do salaries reach my bank on the 25th?", "Do cars park in the garage?"


@pytest.fixture
def old(unread, project, report):
    """old(question, …) is a gap from before the project routed by note, of which everyone has been told."""

    def reported(question, **fields):
        Project.objects.update(route_by_note=False)
        gap = report(question, **fields)
        Project.objects.update(route_by_note=True)
        mailed()
        return gap

    reported.notes = read(unread)
    return reported


@pytest.fixture
def do(administrator):
    """do(step, its subject) asks for it as an administrator, and lets the worker finish."""

    def done(step, subject):
        rerouting = step(subject, by=administrator) or subject
        steps.advance_all()
        return Rerouting.objects.get(pk=rerouting.pk)

    return done


@pytest.fixture
def reroute(do, project):
    return lambda: do(steps.start_moves, do(steps.start_preview, project))


def shown(rerouting):
    return {(each.outcome, lot.title, lot.reason): lot.number for each in sections_of(rerouting) for lot in each.lots}


def stored():
    return (
        set(Routing.objects.values_list("wording", "team", "destination", "weekly", "by_rule", "by_note")),
        set(Listener.objects.values_list("group", "destination", "weekly")),
        set(GapGroup.objects.values_list("pk", "teams", "is_routed", "waiting_since", "is_by_hand", "status")),
    )


def many(project, numbers):
    Project.objects.update(route_by_note=False)
    Report.objects.bulk_create(Report(project=project, question=f"Install VPN client {n}?") for n in numbers)
    group_pending()
    Project.objects.update(route_by_note=True)


def test_the_preview_says_what_moves_and_what_stays_and_changes_nothing(old, do, project, owner, hr):
    project.rules.create(name="pay", tags=["pay"], team=hr)
    for question in (VPN, PARKING, "Zebras?"):
        old(question)
    old(PAY, tags=["pay"])
    old("Is the VPN client in the software centre?", tags=["law"])
    comment_on(old("Install the VPN client?"), by=owner, note="Mine.")
    resolve_group(old("VPN client install"), by=owner, note="")
    project.rules.create(name="law", tags=["law"], team=hr)
    before = stored()

    assert shown(do(steps.start_preview, project)) == {
        ("planned", "From hr to it", "note"): 1,
        **{("stays", "With hr", why): 1 for why in ("no_owner", "no_note", "by_rule", "new_rule", "worked_on")},
    }
    assert (stored(), mailed()) == (before, [])


def test_moves_write_history_and_each_team_gets_one_summary(old, reroute, hr_mail, owner, report):
    gaps = [old(VPN), old(PAY)]

    rerouting = reroute()

    assert ([teams(gap) for gap in gaps], mailed()) == ([["it"]] * 2, ["hr-lead@example.com", "it-lead@example.com"])
    bodies = {sent.recipients()[0]: sent.body for sent in mail.outbox}
    assert "2 more gaps" in bodies["it-lead@example.com"]
    assert VPN in bodies["it-lead@example.com"]
    assert "2 gaps went from your team" in bodies["hr-lead@example.com"]
    assert VPN not in bodies["hr-lead@example.com"]
    assert why(gaps[0])[0].startswith("Routed to it: admin@example.com routed the backlog again. It was with hr.")
    with pytest.raises(Conflict, match="already"):
        steps.start_moves(rerouting, by=None)
    assert teams(report(VPN)) == ["it"]


def test_the_summary_is_worded_from_todays_ownership(old, reroute, do, outsider):
    gap, _ = old(VPN), old(PAY)
    reroute()
    hand_over(gap, Team.objects.create(name="legal"), by=outsider)

    assert mailed() == ["it-lead@example.com"]
    assert "1 more gap." in mail.outbox[0].body
    assert VPN not in mail.outbox[0].body


def test_erasure_blanks_the_summary_and_an_erased_gap_stays(old, reroute, do, project):
    old(VPN, user_reference="u")
    rerouting = reroute()
    erase(user="u")

    assert not Delivery.objects.filter(text__contains="VPN").exists()
    do(steps.start_undo, rerouting)
    assert shown(do(steps.start_preview, project)) == {("stays", "With hr", "no_text"): 1}


def test_what_changed_since_the_preview_stays_with_the_reason(old, do, project, owner, hr, it):
    moved, claimed, closed, _ = old(VPN), old("Install the VPN client?"), old("VPN client install"), old(PAY)
    rerouting = do(steps.start_preview, project)
    claim_item(claimed, by=owner)
    resolve_group(closed, by=owner, note="")
    read(old.notes, owners={"it": it.pk, "people": Team.objects.create(name="payroll").pk})
    old("Is the VPN client in the software centre?")

    assert shown(do(steps.start_moves, rerouting)) == {
        ("moved", "From hr to it", "note"): 1,
        **{("changed", "Not moved from hr to it", why): 1 for why in ("worked_on", "closed", "other_owner")},
    }
    assert list(GapGroup.objects.exclude(teams=hr)) == [moved]


def test_undo_gives_back_the_earlier_state_and_withdraws_the_summary(old, reroute, do, project, hr_mail, report):
    gap = old(VPN)
    project.rules.create(name="everything", notify="weekly_digest").to.add(listing("all"))
    unowned = old(PAY)
    before = stored()

    rerouting = reroute()
    assert (teams(gap), teams(unowned)) == (["it"], ["it"])
    assert unowned.destination_ids(weekly=True) == {Destination.objects.get(name="all").pk}
    do(steps.start_undo, rerouting)

    assert (stored(), mailed()) == (before, [])
    assert why(gap)[1].startswith("Routed back to hr:")
    with pytest.raises(Conflict, match="already"):
        steps.start_undo(rerouting, by=None)


def test_undo_leaves_what_has_been_worked_on_and_says_what_happened(old, reroute, do, outsider):
    claimed, gap = old(VPN), old(PAY)
    rerouting = reroute()
    claim_item(claimed, by=outsider)

    do(steps.start_undo, rerouting)

    assert (teams(claimed), teams(gap)) == (["it"], ["hr"])
    assert rerouting.gaps.get(outcome="kept").since == "Since then: Claimed."


def test_undo_refuses_when_the_earlier_team_is_gone(old, reroute, do, hr, administrator):
    gap, rerouting = old(VPN), reroute()
    delete_team(hr, successor=Team.objects.create(name="people"), by=administrator)

    assert shown(do(steps.start_undo, rerouting)) == {
        ("kept", "Not moved from it back to a deleted team", "team_gone"): 1
    }
    assert teams(gap) == ["it"]


def test_a_gap_that_was_merged_in_by_meaning_follows(old, reroute, do):
    gap, other = old(VPN), old("Install the VPN client?")
    merge_groups(other, into=gap, by=None)

    rerouting = reroute()
    assert (teams(gap), teams(other), gap.routed_team_ids()) == (["it"], ["it"], set(gap.team_ids()))
    do(steps.start_undo, rerouting)
    assert (teams(gap), teams(other)) == (["hr"], ["hr"])


def test_a_gap_follows_its_notes_new_owner_or_goes_back_to_the_fallback(old, report, reroute):
    vpn, pay = report(VPN), report(PAY)
    read(old.notes, owners={"it": Team.objects.create(name="networks").pk})

    reroute()

    assert (teams(vpn), teams(pay)) == (["networks"], ["hr"])


def test_the_preview_waits_for_the_notes_and_the_model(unread, report, do, project, settings, tmp_path):
    prepare_database()
    report(VPN)

    def again():
        Rerouting.objects.update(next_try_at=timezone.now())
        return do(steps.start_preview, project)

    assert "haven't all been read" in again().waits_because
    assert not steps.due_reroutings().exists()
    read(unread)
    settings.EMBEDDING_MODEL = str(tmp_path)
    assert "could not be loaded" in again().waits_because
    with pytest.raises(CommandError, match=r"could not be loaded.*No gap was moved"):
        call_command("route_backlog", "support")
    settings.EMBEDDING_MODEL = ""
    assert (again().state, Rerouting.objects.get().is_by_words) == ("previewed", True)


def test_it_goes_by_meaning_in_batches_of_fixed_queries(model, old, do, project, monkeypatch):
    Project.objects.update(grouping="exact")
    cut_notes(model)
    wages = old("When do I get my wages?")
    many(project, range(20))
    for module in (previewing, moving):
        monkeypatch.setattr(module, "BATCH_SIZE", 8)
    rerouting = steps.start_preview(project, by=None)

    steps.advance(rerouting, lambda: model)
    rerouting.refresh_from_db()
    assert (rerouting.state, rerouting.done, rerouting.total) == ("searching", 8, 21)
    steps.advance_all()
    steps.start_moves(rerouting, by=None)
    steps.advance(rerouting, lambda: model)
    assert (teams(wages), GapGroup.objects.filter(teams__name="it").count()) == (["it"], 8)

    assert shown(do(steps.start_undo, rerouting)) == {
        ("undone", "From it back to hr", "note"): 8,
        ("planned", "From hr to it", "note"): 13,
    }


def test_only_an_administrator_may(old, do, project, owner, signed_in):
    old(VPN)
    rerouting, client = do(steps.start_preview, project), signed_in(owner)

    assert client.get(console_path(rerouting)).status_code == 403
    assert client.post(reverse("admin:feedback_rerouting_start", args=[project.pk])).status_code == 403
    assert client.post(reverse("admin:feedback_rerouting_move", args=[rerouting.pk])).status_code == 403
    with pytest.raises(Refusal, match="Only an administrator"):
        steps.start_moves(rerouting, by=owner)


def test_the_console_leads_from_a_hint_to_the_undo(old, project, administrator, owner, signed_in):
    many(project, range(MANY))
    Project.objects.update(route_by_note=False)
    client, start = signed_in(administrator), reverse("admin:feedback_rerouting_start", args=[project.pk])

    def press(name):
        reply = client.post(reverse(f"admin:feedback_rerouting_{name}", args=[rerouting.pk]), follow=True)
        steps.advance_all()
        return reply.text + client.get(console_path(rerouting), follow=True).text

    owners = reverse("admin:knowledge_knowledgebase_owners", args=[old.notes.row.pk])
    assert all(start in client.get(address).text for address in ("/admin/", console_path(project), owners))
    assert start not in signed_in(owner).get("/admin/").text
    assert client.post(start).url == client.post(start).url
    rerouting = Rerouting.objects.get()
    assert f"0 of {MANY}" in client.get(console_path(rerouting)).text
    assert "ready yet" in press("move")
    assert "Turn on route_by_note" in press("move")
    assert start not in client.get("/admin/").text
    Project.objects.update(route_by_note=True)
    assert f"{MANY} gaps moved" in press("move")
    assert "nothing more was done" in press("move")
    assert "so it is kept" in press("discard")
    assert f"{MANY} gaps moved back" in press("undo")
    rerouting = steps.start_preview(project, by=None)
    assert "The preview is discarded" in press("discard")
    assert "has been discarded" in press("move")


def test_the_page_takes_fixed_queries_and_lists_a_whole_lot(old, do, project, administrator, signed_in):
    client = signed_in(administrator)

    def queries():
        address = console_path(do(steps.start_preview, project))
        with CaptureQueriesContext(connection) as captured:
            assert "<b>" not in client.get(address).text
        return len(captured)

    old("Install the <b>VPN</b> client?")
    queries()
    few = queries()
    many(project, range(8))
    old(PARKING)

    assert queries() == few
    rerouting = Rerouting.objects.latest("created_at")
    listed = client.get(f"{console_path(rerouting)}?{sections_of(rerouting)[0].lots[0].query}").text
    assert listed.count("Closest note: it/vpn.md") == 9


def test_the_command_previews_moves_and_undoes(old):
    def run(*options):
        call_command("route_backlog", "support", *options, stdout=(said := StringIO()))
        return said.getvalue()

    gap = old(VPN)
    with pytest.raises(CommandError, match="nothing to undo"):
        run("--undo")
    assert f"From hr to it: 1. That team owns the closest note.\n    {VPN}  it/vpn.md" in run("--dry-run")
    later = old(PAY)
    assert teams(gap) == ["hr"]
    assert "1 gap moved" in run("--preview", str(Rerouting.objects.get().pk))
    assert (teams(gap), teams(later)) == (["it"], ["hr"])
    assert "1 gap moved" in run()
    assert "There is no gap to move" in run()
    assert "1 gap moved back" in run("--undo")
    with pytest.raises(CommandError, match="undone already"):
        run("--undo")
    assert (teams(gap), teams(later)) == (["it"], ["hr"])


def test_old_ones_are_dropped_but_for_the_latest(old, do, reroute, project):
    old(VPN)
    do(steps.start_preview, project)
    moved, latest = reroute(), do(steps.start_preview, project)

    for days, kept in ((3, {moved, latest}), (30, {latest})):
        for each in Rerouting.objects.all():
            Rerouting.objects.filter(pk=each.pk).update(created_at=each.created_at - timedelta(days=days))
        steps.drop_old_reroutings()
        assert set(Rerouting.objects.all()) == kept
