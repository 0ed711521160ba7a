import io

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from feedback.gaps.grouping import backfill
from feedback.gaps.grouping.reports import group_pending
from feedback.gaps.intake import submit_report
from feedback.gaps.merging import split_group
from feedback.gaps.models import MERGED, EventType, GapGroup, PutOffRouting, Report
from feedback.gaps.rerouting import due_projects, route_all_put_off, waits_for_model
from feedback.gaps.status import doubt_fix, resolve_group
from feedback.gaps.transfer.importing import import_reports
from kebivo.core.items.working import claim_item, hand_over
from kebivo.core.llm.embeddings import workers_model
from kebivo.core.models import Delivery, Installation, Project, Scope, Team
from kebivo.core.tokens import create_token
from kebivo.nlp.embeddings import Model
from kebivo.site.setup_file.apply import apply_file
from kebivo.site.setup_warnings.find import setup_warnings
from knowledge.models import Passage
from knowledge.search.chunking import cut_notes
from tests.support.conversations import DECLINE, Chat, go_quiet, live
from tests.support.routing import IN_OTHER_WORDS, REWORDED, VPN, listing, mailed, read, teams, why


def test_a_gap_goes_to_the_owner_of_its_closest_note_who_is_told_once(model, notes, report, hr_mail):
    gap = report(IN_OTHER_WORDS)
    report(IN_OTHER_WORDS)

    assert teams(gap) == ["it"]
    assert why(gap) == ["Routed to it: No rule matched, and it owns the closest note."]
    assert mailed() == ["it-lead@example.com"]


@pytest.mark.parametrize(
    ("question", "reason"),
    [
        ("Who won the World Cup in 2018?", "no note is close"),
        ("年假可以结转吗", "no note is close"),
        ("Where do I park my car?", "no team owns the closest note"),
    ],
)
def test_the_fallback_gets_what_no_owned_note_is_close_to(model, notes, report, hr_mail, question, reason):
    gap = report(question)

    assert (teams(gap), mailed(), due_projects()) == (["hr"], ["hr@example.com"], [])
    assert reason in why(gap)[0]


def test_a_rule_comes_first_and_a_report_without_tags_adds_no_team(notes, report, project):
    project.rules.create(name="legal", tags=["law"], team=Team.objects.create(name="legal"))

    gap = report(VPN, tags=["law"])
    report(VPN)

    assert (teams(gap), why(gap)) == (["legal"], [])


def test_with_the_setting_off_only_new_gaps_go_to_the_fallback(notes, report):
    earlier = report(VPN)
    Project.objects.update(route_by_note=False)

    later = report("Install the VPN client?")
    report(VPN)

    assert (teams(earlier), teams(later), why(later)) == (["it"], ["hr"], [])


def test_a_correction_is_routed_by_what_it_corrects(model, notes, report):
    gap = report("Is that still right?", event_type=EventType.CORRECTION, correction="Salaries come on the 28th now.")

    assert teams(gap) == ["it"]


def test_a_rewording_follows_its_gap_and_keeps_that_team_when_split_off(model, notes, report, hr, administrator):
    gap = report(VPN)
    read(notes, owners={"it": hr.pk})

    assert report(REWORDED) == gap
    assert (teams(gap), len(why(gap))) == (["it"], 1)
    assert teams(split_group(gap, [gap.fingerprints.get(question=REWORDED).pk], by=administrator)) == ["it"]


def test_a_hand_over_outlasts_rewordings(model, notes, report, outsider):
    gap = report(VPN)
    hand_over(gap, Team.objects.create(name="legal"), by=outsider)

    assert report(REWORDED) == gap
    assert (teams(gap), mailed()) == (["legal"], [])


def test_a_fallback_without_a_team_hears_nothing_of_another_teams_gap(notes, report, hr_mail, outsider):
    Project.objects.update(fallback_team=None)
    gap = report(VPN)
    resolve_group(gap, by=outsider, note="")
    doubt_fix(gap, why="The note has gone.")
    report(VPN)

    assert mailed() == ["it-lead@example.com"] * 3


def test_the_fallbacks_own_team_keeps_its_destinations(notes, report, hr, hr_mail, owner):
    read(notes, owners={"it": hr.pk})
    report(VPN)

    assert mailed() == ["hr-lead@example.com", "hr@example.com"]


def test_without_a_mail_server_no_mail_is_queued(notes, report, settings):
    settings.EMAIL_HOST = ""

    assert (teams(report(VPN)), Delivery.objects.count()) == (["it"], 0)


def test_before_the_notes_are_read_the_fallback_has_it_and_then_it_moves(unread, report, hr_mail, owner):
    gap, claimed = report(VPN), report("Install the VPN client?")
    claim_item(claimed, by=owner)
    assert (teams(gap), mailed(), due_projects()) == (["hr"], ["hr@example.com"] * 2, [])
    assert "until they have been read" in why(gap)[0]

    read(unread)
    cut_notes(None)
    route_all_put_off()
    report(VPN)

    assert (teams(gap), teams(claimed), mailed()) == (["it"], ["hr"], ["it-lead@example.com"])
    assert "Only words were compared" in why(gap)[1]
    assert not PutOffRouting.objects.exists()


def test_a_gap_waits_with_the_fallback_for_a_model_that_is_missing(model, notes, report, settings, tmp_path):
    Installation.objects.get_or_create()
    settings.EMBEDDING_MODEL = str(tmp_path)
    plain, gap = report(VPN), report(IN_OTHER_WORDS)
    assert (teams(plain), teams(gap), due_projects(), waits_for_model()) == (["it"], ["hr"], [], True)
    assert "The sentence model isn't loaded" in why(gap)[0]

    settings.EMBEDDING_MODEL = model.name
    cut_notes(workers_model())
    route_all_put_off()

    assert (teams(gap), waits_for_model()) == (["it"], False)


@pytest.mark.parametrize(("second_owner", "merged"), [("it", 1), ("hr", 0)])
def test_a_late_merge_by_meaning_adds_no_team(model, notes, report, settings, second_owner, merged):
    settings.EMBEDDING_MODEL = ""
    gap = report(VPN)
    read(notes, owners={"it": Team.objects.get(name=second_owner).pk})
    report(REWORDED)
    settings.EMBEDDING_MODEL = model.name

    backfill.catch_up()

    assert (teams(gap), GapGroup.objects.filter(status=MERGED).count()) == (["it"], merged)


def test_an_import_reads_the_notes_itself_and_tells_nobody(model, unread, project):
    import_reports(project, io.BytesIO(f"question\n{IN_OTHER_WORDS}\n".encode()), progress=lambda done, total: None)

    assert (teams(GapGroup.objects.get()), Delivery.objects.count()) == (["it"], 0)


def test_a_search_that_fails_buries_no_report(model, notes, report):
    cut_notes(model)
    Passage.objects.update(vector=b"\0")

    assert teams(report(VPN)) == ["hr"]


def test_a_batch_takes_fixed_queries_and_no_model_runs_in_a_transaction(model, notes, project, monkeypatch):
    depths, embed, outside = [], Model.embed, len(connection.atomic_blocks)
    monkeypatch.setattr(Model, "embed", lambda *args: depths.append(len(connection.atomic_blocks)) or embed(*args))
    Project.objects.update(grouping="exact")

    def queries(numbers):
        Report.objects.bulk_create(Report(project=project, question=f"Install VPN client {n}?") for n in numbers)
        with CaptureQueriesContext(connection) as captured:
            group_pending()
        return len(captured)

    queries([0])  # the notes are read, and the team's mailbox is made

    assert queries(range(1, 3)) == queries(range(10, 40))
    assert GapGroup.objects.filter(teams__name="it").count() == 33
    assert set(depths) == {outside}


def test_owners_from_the_set_up_file_count_at_once(notes, report, tmp_path):
    (file := tmp_path / "setup.yaml").write_text("knowledge_bases: [{name: handbook, owners: {office: it}}]")

    apply_file(file, force=True)

    assert (teams(report("Do cars park in the garage?")), teams(report(VPN))) == (["it"], ["hr"])


def test_the_set_up_file_turns_it_on_for_an_older_project_without_force(project, tmp_path):
    Project.objects.update(route_by_note=False)
    (file := tmp_path / "setup.yaml").write_text("projects: [{name: support, route_by_note: true}]")

    assert apply_file(file) == ["changed project support: route_by_note"]


@pytest.mark.parametrize("way", ["rest", "mcp", "conversation"])
def test_it_is_routed_by_note_however_it_came_in(notes, project, api, way):
    Project.objects.update(default_tags=["support"])
    if way == "conversation":
        Chat(api()).push(live(VPN, DECLINE))
        go_quiet()
    else:
        token, _ = create_token(project, scopes=Scope.values)
        submit_report(token, fields={"event_type": EventType.GAP, "question": VPN}, source=way)
        group_pending()

    assert teams(GapGroup.objects.get()) == ["it"]


def test_a_rule_that_only_notifies_leaves_the_owner_to_the_notes(notes, report, project, hr_mail):
    project.rules.create(name="everything").to.add(listing("all"))

    gap = report(VPN)
    assert (teams(gap), gap.is_routed, mailed()) == (["it"], False, ["all@lists.example.com", "it-lead@example.com"])
    assert (teams(report("Zebras?")), mailed()) == (["hr"], ["all@lists.example.com", "hr@example.com"])
    assert not setup_warnings(Project)

    Project.objects.update(route_by_note=False)
    assert (teams(report("Install the VPN client?")), mailed()) == ([], ["all@lists.example.com"])


def test_a_rule_with_tags_and_no_team_keeps_its_gaps_to_administrators(notes, report, project):
    project.rules.create(name="secret", tags=["secret"]).to.add(listing("board"))

    assert teams(report(VPN, tags=["secret"])) == []


def test_a_rule_that_only_notifies_still_hears_once_a_gap_that_was_put_off_moves(unread, report, project, outsider):
    project.rules.create(name="everything").to.add(listing("all"))
    gap = report(VPN)
    read(unread)
    cut_notes(None)
    route_all_put_off()
    assert (teams(gap), mailed()) == (["it"], ["all@lists.example.com", "it-lead@example.com"])


def test_a_rule_can_ask_to_hear_of_what_reaches_its_team_by_note(notes, report, project, it, hr):
    project.rules.create(name="vpn", tags=["vpn"], team=it, by_note=True).to.add(listing("it-chat"))
    project.rules.create(name="breach", tags=["breach"], team=it).to.add(listing("security"))
    project.rules.create(name="leave", tags=["leave"], team=hr, by_note=True).to.add(listing("hr-chat"))

    gap = report(VPN)
    report(VPN)

    assert (gap.is_routed, mailed()) == (False, ["it-chat@lists.example.com", "it-lead@example.com"])
