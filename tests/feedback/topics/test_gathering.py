import csv
import json
from datetime import timedelta
from itertools import combinations
from pathlib import Path

import pytest
from django.db import connection
from django.db.models import Q
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from feedback.gaps.erasure import erase_reports
from feedback.gaps.grouping.backfill import behind, catch_up
from feedback.gaps.merging import merge_groups, split_group, undo_regrouping
from feedback.gaps.models import Fingerprint, GapGroup, Report
from feedback.gaps.retention import drop_old_reports
from feedback.gaps.status import resolve_group
from feedback.gaps.transfer.exporting import as_csv, as_json_lines
from feedback.gaps.transfer.importing import import_reports
from feedback.topics.changing import move_gap, rename_topic
from feedback.topics.gathering import gather_all_topics, group_and_gather, projects_to_gather
from feedback.topics.models import UNNAMED, Renaming, TeamName, Topic
from feedback.topics.names import names_for, topics_to_offer
from kebivo.core.items.undo import undo
from kebivo.core.items.working import hand_over
from kebivo.core.links import console_path
from kebivo.core.models import Undo
from kebivo.core.teams import delete_team

GAPS, TOPICS = "/admin/feedback/gapgroup/", "/admin/feedback/topic/"
SICK = [
    "How much sick leave do I earn?",
    "Do I need a doctor's note for sick leave?",
    "Can I use sick leave for my child?",
]
VPN = ["How do I install the VPN?", "Why does the VPN keep disconnecting?"]


@pytest.fixture
def ask(model, project):
    """ask(question, …) has the worker take each in turn, and returns their gaps."""

    def handled(*questions, **fields):
        reports = []
        for question in questions:
            reports.append(Report.objects.create(project=project, question=question, **fields))
            group_and_gather()
        assert not projects_to_gather()
        return [Report.objects.get(pk=report.pk).group for report in reports]

    return handled


def topic_of(gap):
    return GapGroup.objects.get(pk=gap.pk).topic


def name_of(gap, user):
    pk = topic_of(gap).pk
    return names_for([pk], user)[pk]


def exported(project):
    return {row["question"]: row["group"]["topic"] for row in map(json.loads, as_json_lines(project))}


def pairs(label_of):
    return {pair for pair in combinations(sorted(label_of), 2) if label_of[pair[0]] == label_of[pair[1]]}


def test_an_import_leaves_topics_and_reports_one_by_one_give_nearly_the_same(ask, project, other_project):
    needs = map(json.loads, (Path(__file__).parents[2] / "cases/topics.jsonl").read_text().splitlines()[:15])
    families = {wording: need["family"] for need in needs for wording in need["wordings"]}
    rows = "\n".join(json.dumps({"question": question}) for question in families)

    import_reports(other_project, rows.encode(), progress=lambda *_: None)
    at_once = pairs(exported(other_project))
    ask(*sorted(families))
    one_by_one, right = pairs(exported(project)), pairs(families)

    for found in (at_once, one_by_one):
        assert len(found & right) >= max(0.9 * len(found), 0.6 * len(right))


def test_a_topic_has_a_short_name_and_keeps_its_id_in_exports_and_the_api(ask, project, api):
    [first] = ask(SICK[0])
    ask(*VPN, *SICK[1:])
    wanted = {"id": str(first.topic_id), "name": "Sick leave"}

    assert [exported(project)[question] for question in SICK] == [wanted] * 3
    assert exported(project)[VPN[0]]["name"] in VPN
    assert [row["group_topic"] for row in csv.DictReader(as_csv(project))].count("Sick leave") == 3
    assert [item["topic"] for item in api().get("/api/v1/groups").json()["items"]].count(wanted) == 3


def test_with_no_model_gaps_wait_and_a_change_of_model_loses_no_topic(ask, model, settings, project, owner, signed_in):
    settings.EMBEDDING_MODEL = ""
    first, second = ask(*SICK[:2])
    assert list(exported(project).values()) == [None, None]
    assert "None yet" in signed_in(owner).get(console_path(first)).text

    settings.EMBEDDING_MODEL = model.name
    catch_up()
    gather_all_topics()
    topic = topic_of(first)
    assert topic == topic_of(second) is not None

    Fingerprint.objects.update(model="older", vector=b"\0\0")
    Topic.objects.update(model="older", vector=b"\0\0")
    assert not projects_to_gather()
    while behind():
        catch_up()
    assert topic_of(*ask(SICK[2])) == topic_of(first) == topic


def test_what_the_model_cannot_read_stands_alone(ask):
    gaps = ask(
        "有給休暇は何日ありますか",
        "経費精算の方法",
        "Wie kann ich ein Auto mieten?",
        "Wie ist das Passwort für den Drucker?",
    )

    assert len({gap.topic_id for gap in gaps} - {None}) == 4
    assert ask(SICK[0], event_type="knowledge_correction", correction="Ten days.")[0].topic is None


def test_a_team_sees_only_its_own_gaps_and_a_name_from_those(ask, owner, outsider, it, signed_in):
    *ours, theirs = ask(*SICK, "Who do I tell when I am off sick?")
    hand_over(theirs, it, by=owner)
    topic, client = topic_of(theirs), signed_in(outsider)
    assert (topic, names_for([topic.pk], owner)) == (topic_of(ours[0]), {topic.pk: "Sick leave"})

    for path in (console_path(topic), console_path(theirs), TOPICS, f"{TOPICS}export/", f"{GAPS}?topic={topic.pk}"):
        page = client.get(path).getvalue().decode().lower()
        assert ("sick" in page, "sick leave" in page) == (True, False), path
    assert "1 open gap," in client.get(console_path(topic)).text
    assert console_path(topic) not in client.get(f"{TOPICS}?q=leave").text
    assert client.get(console_path(topic_of(*ask(VPN[0])))).status_code == 404


def test_a_new_name_sticks_and_can_be_undone(ask, owner, signed_in):
    topic, client = topic_of(ask(*SICK[:2])[0]), signed_in(owner)

    page = client.post(console_path(topic), {"do": "rename", "topic_name": " <b>Illness</b> "}, follow=True)
    assert "&lt;b&gt;Illness" in page.text
    assert "<b>Illness" not in page.text
    assert name_of(*ask(SICK[2]), owner) == "<b>Illness</b>"
    for bad in ("x" * 81, "Ask jane.doe@acme.co.uk"):
        refused = client.post(console_path(topic), {"do": "rename", "topic_name": bad})
        assert (refused.status_code, bad in refused.text) == (422, True)

    pressed = {"do": f"undo?change={topic.history.get().pk}"}
    assert [client.post(console_path(topic), pressed).status_code for _ in range(2)] == [302, 409]
    assert names_for([topic.pk], owner) == {topic.pk: "Sick leave"}


def test_an_owners_name_is_for_her_team_and_an_administrators_for_the_rest(
    ask, project, owner, outsider, administrator, hr, it, signed_in
):
    ours, theirs = ask(*SICK[:2])
    hand_over(theirs, it, by=owner)
    topic = topic_of(ours)

    def names():
        people = [names_for([topic.pk], user)[topic.pk] for user in (owner, outsider, administrator)]
        return [*people, exported(project)[SICK[0]]["name"]]

    rename_topic(topic, "Illness", by=owner)
    assert names() == ["Illness", *["Sick leave"] * 3]
    assert "Illness" not in signed_in(outsider).get(console_path(topic)).text
    rename_topic(topic, "Absence", by=administrator)
    assert names() == ["Illness", *["Absence"] * 3]
    for change in topic.history.all():
        assert signed_in(outsider).post(console_path(topic), {"do": f"undo?change={change.pk}"}).status_code == 422

    rename_topic(topic, "Notes", by=outsider)
    erase_reports(Report.objects.filter(question=SICK[1]))
    assert names() == ["Illness", *["Absence"] * 3]
    rename_topic(topic, "Days off", by=outsider)
    delete_team(it, successor=hr, by=administrator)
    assert name_of(theirs, owner) == "Illness"


def test_the_menu_tells_equal_names_apart(ask, owner, signed_in):
    sick, vpn, other = ask(SICK[0], VPN[0], "Where is the bicycle shed?")
    for gap in (sick, vpn):
        rename_topic(gap.topic, "Forms", by=owner)
    labels = [f"Forms (“{VPN[0]}”)", f"Forms (“{SICK[0]}”)"]

    assert list(topics_to_offer(owner, most=5, among=Q()).values()) == [*labels, other.question]
    assert f'<option value="{vpn.topic_id}">{labels[0]}<' in signed_in(owner).get(console_path(other)).text


def test_a_lone_word_or_one_questions_phrase_is_no_name(ask, owner):
    asked = ["What does the gym cost?", "Is the cost of the gym refunded?", 'What does "color of money" mean?']
    story = "My sister called last night and we talked for a very long time. How do I reset my VPN password?"

    *gaps, long = ask(*asked, story)

    assert all(name_of(gap, owner) in asked for gap in gaps)
    assert name_of(long, owner) == "How do I reset my VPN password?"


def test_a_moved_gap_stays_until_the_move_is_undone(ask, owner, signed_in):
    first, second = ask(*SICK[:2])

    page = signed_in(owner).post(console_path(second), {"do": "move", "topic_name": "Certificates"}, follow=True)
    ask(SICK[2], "Does sick leave need a form?")

    assert "Moved to another topic" in page.text
    assert (topic_of(first), name_of(second, owner)) == (first.topic, "Certificates")
    assert undo(Undo.objects.get()) == (1, 0)
    assert topic_of(second) == first.topic


def test_ticked_gaps_move_to_one_new_topic(ask, owner, signed_in):
    gaps, client = ask(SICK[0], VPN[0]), signed_in(owner)
    ticked = {"action": "move", "_selected_action": [gap.pk for gap in gaps]}

    assert "Choose a topic" in client.post(GAPS, ticked).text
    client.post(GAPS, {**ticked, "asked": "on", "topic_name": "First week"})

    assert set(Topic.objects.get(team_names__name="First week").gaps.all()) == set(gaps)


def test_links_to_a_topic_that_joined_another_still_work(ask, project, owner, outsider, signed_in):
    kept, stray = ask(*SICK[:2])
    old = Topic.objects.create(project=project)
    GapGroup.objects.filter(pk=stray.pk).update(topic=old)
    rename_topic(kept.topic, "Illness", by=owner)

    ask(SICK[2])

    assert topic_of(stray) == kept.topic
    assert signed_in(owner).get(console_path(old)).url == console_path(kept.topic)
    assert console_path(stray) in signed_in(owner).get(f"{GAPS}?topic={old.pk}").text
    assert signed_in(outsider).get(console_path(old)).status_code == 404
    assert signed_in(owner).get(f"{GAPS}?topic=nonsense").status_code == 302
    assert signed_in(owner).get(f"{TOPICS}nonsense/change/").status_code == 404


@pytest.mark.parametrize("by_undo", [True, False])
def test_a_merged_gap_gets_its_topic_back(ask, owner, by_undo):
    sick, vpn = ask(SICK[0], VPN[0])
    topic, wording = vpn.topic, vpn.fingerprints.get()
    change = merge_groups(vpn, into=sick, by=owner)
    assert list(Topic.objects.visible_to(owner)) == [topic_of(sick)]

    if by_undo:
        undo_regrouping(change, by=owner)
    else:
        split_group(sick, [wording.pk], by=owner)

    assert Fingerprint.objects.get(pk=wording.pk).group.topic == topic
    assert "VPN" in names_for([topic.pk], owner)[topic.pk]


def test_a_name_leaves_with_the_wording_that_gave_it(ask, owner):
    sick, vpn = ask(SICK[0], VPN[0])
    lead = sick.fingerprints.get()
    merge_groups(vpn, into=sick, by=owner)

    split_group(sick, [lead.pk], by=owner)

    assert "sick" not in GapGroup.objects.get(pk=sick.pk).subject.lower()


def test_erasure_takes_a_name_at_once(ask, owner):
    [gap] = ask("Is Zebedee entitled?")
    [moved] = ask("Who approves my laptop?")
    move_gap(moved, "Zebedee's laptop", by=owner)
    assert "Zebedee" in topic_of(gap).name

    erase_reports(Report.objects.all())

    assert set(Topic.objects.values_list("name", "size")) == {(UNNAMED, 0)}
    assert set(GapGroup.objects.values_list("subject", flat=True)) == {""}
    assert not Renaming.objects.exists()
    assert not TeamName.objects.exists()
    assert not any(map(bytes, Topic.objects.values_list("vector", flat=True)))


def test_retention_takes_a_name_and_a_repeat_brings_it_back(ask, owner):
    [gap] = ask(SICK[0])
    resolve_group(gap, by=owner, note="")

    drop_old_reports(timezone.now() + timedelta(days=1), still_used=Q(fix__is_nightly=True))
    gather_all_topics()
    assert topic_of(gap).name == UNNAMED

    ask(SICK[0])
    catch_up()
    gather_all_topics()
    assert (topic_of(gap), topic_of(gap).name) == (gap.topic, SICK[0])


def test_pages_take_a_fixed_number_of_queries(ask, owner, signed_in):
    gap, client = ask(*SICK[:2])[0], signed_in(owner)

    def queries():
        with CaptureQueriesContext(connection) as made:
            assert {client.get(path).status_code for path in (TOPICS, console_path(gap.topic), GAPS)} == {200}
        return len(made)

    queries()
    before = queries()
    ask(SICK[2], *VPN)
    assert queries() == before
