from datetime import timedelta

import pytest
from django.utils import timezone

from audit.fixes.asking import attend_askings
from audit.fixes.suggesting import likely_cause, places_for, standing_of
from audit.models import Fix
from feedback.coverage.gaps import judge_gaps
from feedback.gaps.models import GapGroup, Report
from kebivo.core.links import console_path
from kebivo.core.models import Delivery, Project
from knowledge.models import Passage
from knowledge.search.chunking import cut_notes, uncut
from tests.support.answers import QUESTION as HOW_MANY
from tests.support.answers import asked, days
from tests.support.audits import NOW, message
from tests.support.fixes import LEAVE, QUESTION, note, tonight


def cause_for(group, notes):
    judge_gaps()
    notes.row.refresh_from_db()
    standing = standing_of(group, notes.row)
    return likely_cause(places_for(group, notes.row, standing), standing.verdict)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "uncovered"),
        ({"leave.md": note(LEAVE).replace("active", "archived")}, "uncovered"),
        ({"leave.md": note("# Leave\n\nAsk your manager before you take days of leave.")}, None),
        ({"desks.md": note("# Desks\n\nBook a desk two days before you come in.")}, "uncovered"),
        ({"leave.md": note(LEAVE, 400)}, "stale"),
        ({"leave.md": note(LEAVE)}, "missed"),
        ({"leave.md": note(LEAVE), "faq.md": note("# FAQ\n\nYou can carry over 10 days of leave.")}, "conflict"),
    ],
)
def test_the_likely_cause(model, ranker, notes, report, files, cause):
    tonight(notes.write(files), "notes")
    cut_notes(model)

    assert cause_for(report(QUESTION), notes) == cause


def test_shared_words_on_another_subject_blame_no_stale_note(model, ranker, notes, report):
    tonight(notes.write({"r.md": note("# Refunds\n\nAsk for one within 14 days of paying. Prices are in plans.", 400)}))
    cut_notes(model)

    assert cause_for(report("What is the price if I pay for parking by the day?"), notes) == "uncovered"


def test_a_missing_convention_is_no_fault_of_the_closest_note(notes, report):
    bare = {f"floor-{number}.md": f"# Floor {number}\n" for number in range(30)}
    tonight(notes.write(bare | {"leave.md": f"{LEAVE}\n\n[More](gone.md)\n"}), "notes")
    cut_notes(None)

    closest = places_for(report(QUESTION), notes.row)[0]

    assert closest.match.note.path == "leave.md"
    assert [finding.code for finding in closest.findings] == ["broken_link"]


def test_wrong_answers_and_conflicts_show_only_at_their_passage(model, notes, report):
    faq = "# FAQ\n\nYou can carry over 10 days of leave."
    notes.write({"leave.md": note(f"{LEAVE}\n\n## Annual\n\n{days(25)}"), "faq.md": note(faq)})
    tonight(notes.log(*asked(HOW_MANY, days(20), start=timezone.now())), "notes,drift")
    cut_notes(model)

    def place_of(question):
        return next(each for each in places_for(report(question), notes.row) if each.match.note.path == "leave.md")

    carried, annual = place_of(QUESTION), place_of(HOW_MANY)

    assert [each.code for each in carried.findings] == ["conflicting_notes"]
    assert [each.code for each in annual.findings] == ["wrong_answer"]
    assert likely_cause([annual], "covered") == "missed"
    assert likely_cause([annual, carried], "covered") == "conflict"
    loose = carried._replace(match=carried.match._replace(is_on_topic=False))
    assert likely_cause([annual, loose], "covered") == "missed"


def test_unreadable_notes_get_no_passages_and_are_not_tried_again(notes):
    tonight(notes.write({"brackets.md": "[a" * 6000, "binary.md": b"\x00\x01\x00\x00\x01" * 9}), "notes")

    cut_notes(None)

    assert (Passage.objects.count(), uncut("").count()) == (1, 0)


def test_meaning_finds_a_note_in_other_words_and_keywords_work_alone(model, notes, report, settings):
    tonight(notes.write({"pay.md": note("# Payroll\n\nSalaries reach your bank on the 25th."), "x.md": note("ZX-81")}))
    cut_notes(model)
    before = set(Passage.objects.values_list("pk", flat=True))
    cut_notes(model)

    assert set(Passage.objects.values_list("pk", flat=True)) == before
    assert places_for(report("When do I get my wages?"), notes.row)[0].match.note.path == "pay.md"
    settings.EMBEDDING_MODEL = ""
    assert places_for(report("What is a ZX-81?"), notes.row)[0].match.note.path == "x.md"


def test_an_unrouted_group_suggests_the_notes_owner_and_hides_its_text(model, notes, report, it, owner, signed_in):
    Project.objects.update(route_by_note=False)
    tonight(notes.set(owners={"it": it.pk}))
    cut_notes(model)

    page = signed_in(owner).get(console_path(report("Where do I install the VPN client from?"))).text

    assert "Hand it to it" in page
    assert "software centre" not in page
    assert "vpn.md" not in page
    assert page.count("A note of the team “it”") == 1


def test_stale_notes_that_are_cited_or_asked_about_rank_first(model, notes, report):
    old = {f"{name}.md": note(text, 4000) for name, text in {"a": "Parking.", "cited": "Mugs.", "leave": LEAVE}.items()}
    report(QUESTION)
    notes.write({**old, "b.md": note("[[gone]]", 400)}).log(message("Blue, per cited.md.")).audit("notes,drift")

    flags = notes.audit("notes,drift", now=NOW + timedelta(days=1)).flags

    assert {flag.path for flag in flags[:2]} == {"cited.md", "leave.md"}
    assert not any(flag.is_in_demand for flag in flags[2:])


@pytest.mark.django_db(transaction=True)
def test_asking_again_shows_both_answers_and_counts_no_report(agent, report, owner, signed_in):
    group, client = report(QUESTION, previous_answer="I don't know."), signed_in(owner)

    client.post(console_path(group), {"do": "ask", "agent": agent.row.pk})
    assert "Waiting for the answer" in client.get(console_path(group)).text
    [thread] = attend_askings()
    thread.join()

    page = client.get(console_path(group)).text
    assert page.index("I don&#x27;t know.") < page.index("Up to 5 days.")
    assert report(QUESTION, agent_id="helper") is None
    assert Report.objects.filter(state="test").count() == 1


@pytest.mark.parametrize(
    ("replies", "status", "light"),
    [
        (["5 days", "5 days", "no idea"], "resolved", "green"),
        (["5 days", "no idea", "no idea"], "open", "red"),
        ([None, None, None], "resolved", "amber"),
        (["5 days", None, "no idea"], "resolved", "amber"),
    ],
)
def test_two_failures_in_three_reopen_and_an_agent_that_is_down_does_not(proved, notes, agent, replies, status, light):
    agent.reply = lambda request: (200, {"text": text}) if (text := replies.pop()) else (503, {})

    assert tonight(notes).lines[3]["light"] == light
    assert GapGroup.objects.get().status == status
    told = Delivery.objects.filter(payload__event_type="gap_fix_failed")
    assert ["no idea" in each.text for each in told] == [True] * (status == "open")


def test_a_dry_run_reopens_nothing(proved, notes, agent):
    agent.reply = lambda request: (200, {"text": "no idea"})

    assert notes.audit("behaviour", now=timezone.now(), is_dry=True).lines[3]["light"] == "red"
    assert GapGroup.objects.get().status == "resolved"


@pytest.mark.parametrize("why", ["deleted", "stale"])
def test_a_resolved_group_is_flagged_once_while_its_note_has_lapsed(fixed, notes, owner, signed_in, why):
    notes.write({"leave.md": note(LEAVE, 400)}) if why == "stale" else (notes.folder / "leave.md").unlink()

    tonight(notes), tonight(notes)

    assert why in Delivery.objects.get(payload__event_type="gap_fix_flagged").text
    assert "Fixes to check" in signed_in(owner).get("/admin/").text
    tonight(notes.write({"leave.md": note(LEAVE)}))
    assert GapGroup.objects.values_list("status", "is_doubted").get() == ("resolved", False)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"fix_note": "it/vnp.md"}, "Did you mean"),
        ({"fix_note": "../x.md"}, "no note"),
        ({"nightly": "on"}, "must contain"),
    ],
)
def test_a_mistake_resolves_nothing_and_keeps_what_was_typed(notes, report, owner, signed_in, fields, cause):
    tonight(notes.write({"../x.md": "outside"}))

    reply = signed_in(owner).post(
        console_path(report()), {"do": "resolve", "note": "My words", "fix_note": "", **fields}
    )

    assert (reply.status_code, GapGroup.objects.get().status, Fix.objects.count()) == (422, "open", 0)
    assert cause in reply.text
    assert "My words" in reply.text
