from collections import Counter
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from audit.models import CountedQuestion, SpotCheck, SpotSample
from audit.quality.owners import follow_owners
from audit.quality.spot_checks.copying import lot_of
from audit.quality.spot_checks.drawing import draw_samples, is_draw_due
from audit.quality.spot_checks.marking import set_mark
from audit.quality.spot_checks.passages import find_passages, unsearched
from audit.quality.spot_checks.results import results_for
from audit.retention import drop_old_text
from feedback.gaps.grouping.reports import group_pending
from feedback.gaps.models import GapGroup, Report
from kebivo.core.models import Project
from kebivo.core.teams import delete_team
from kebivo.site.erasure import erase
from knowledge.models import Note, ProjectLink
from tests.support.conversations import ANSWER, DECLINE, DISPUTE, FOLLOW_UP, LEAVE, VPN, go_quiet, live, talk
from tests.support.spot_checks import draw, many, take_in, weeks_ago

PAGE = "/admin/spot-checks/"


def last_week(*turns, **fields):
    return talk(*turns, start=weeks_ago(), **fields)


def press(client, check, button, **fields):
    return client.post(PAGE, {"check": check.pk, "do": button, **fields}, follow=True).text


def lowest(number=SpotSample.SIZE):
    return [row.pk for row in sorted(CountedQuestion.objects.all(), key=lot_of)[:number]]


def test_the_sample_is_the_lowest_lots_by_every_way_in_and_no_other_text_stays(chat, project, handbook):
    Project.objects.update(route_by_note=False)
    take_in(project, many(range(12), name="upload"))
    chat.push(many(range(12), name="pushed", reply=DECLINE))
    go_quiet()
    draw()
    handbook.log(*many(range(12), name="file")).audit("drift", now=weeks_ago() + timedelta(hours=1))

    assert [check.question_id for check in draw()] == lowest()
    assert (SpotSample.objects.get().questions, SpotCheck.objects.count()) == (36, 10)

    assert [check.question_id for check in take_in(project, many(range(12), name="upload"))] == lowest()
    assert SpotSample.objects.get().questions == 36


def test_every_place_in_the_week_has_the_same_chance(settings):
    settings.SECRET_KEY = "seeded"
    picked = Counter()
    for week in range(400):
        picked.update(sorted(range(40), key=lambda n: lot_of(CountedQuestion(key=40 * week + n)))[:10])
    assert sum((picked[n] - 100) ** 2 / 75 for n in range(40)) < 73  # chi-squared's 99.9th percentile


def test_a_latecomer_takes_a_place_but_no_mark_is_lost(project, owner):
    for check in take_in(project, many(range(10))):
        set_mark(check.pk, "right", was="", by=owner)
    drawn = take_in(project, many(range(10, 70)))
    assert [check.question_id for check in drawn] == lowest()
    assert SpotCheck.objects.filter(mark="right").count() == 10
    assert results_for(owner).judged == sum(check.mark == "right" for check in drawn) < 10


def test_a_free_place_doesnt_go_to_whoever_comes_next(project):
    take_in(project, many(range(30)))
    cutoff = SpotSample.objects.get().cutoff
    SpotCheck.objects.all().delete()
    assert all(check.lot < cutoff for check in take_in(project, many(range(30, 40))))


def test_this_week_isnt_shown_and_old_weeks_arent_copied(project, owner):
    (check,) = take_in(project, live(LEAVE, ANSWER) + many([1], weeks=9))
    assert check.asked == LEAVE
    assert not SpotCheck.objects.visible_to(owner)


def test_a_copy_is_masked_and_has_only_the_turns_that_bear_on_it(project, owner, signed_in):
    reply = "Write to jane.doe@gmail.com, who has <b>twelve</b> weeks."
    checks = take_in(project, last_week(VPN, "Use the script.", LEAVE, ANSWER, FOLLOW_UP, reply, DISPUTE, "Sorry."))
    (check,) = [each for each in checks if FOLLOW_UP in each.asked]
    assert [turn["text"] for turn in check.turns] == [LEAVE, ANSWER, FOLLOW_UP, reply.replace("ane.doe", "•••.•••")]
    SpotCheck.objects.exclude(pk=check.pk).delete()

    client = signed_in(owner)
    page = client.get(PAGE).text
    assert "&lt;b&gt;twelve" in page
    for url in (PAGE, f"{PAGE}?check={check.pk}", f"{PAGE}?after={check.pk}", f"{PAGE}?marked"):
        assert "disputed" not in client.get(url, follow=True).text
    assert "Kebivo counted it as disputed" in press(client, check, "right")


def test_a_reply_that_comes_in_pieces_is_copied_whole(chat):
    first, second, third = last_week(LEAVE, ANSWER, ("assistant", "Tell your manager first."))
    for events in ([first, second], [third]):
        chat.push(events)
        go_quiet()
    assert SpotCheck.objects.get().reply == f"{ANSWER}\n\nTell your manager first."


def test_marks_can_be_changed_and_undone_and_never_overwrite_a_colleagues(project, owner, signed_in):
    client, (first, second) = signed_in(owner), take_in(project, many(range(2)))
    assert "Mark 2 of" in client.get("/admin/").text
    assert "2 of 2" in press(client, first, "wrong")
    assert second.asked in press(client, first, "wrong")
    assert "while your page was open" in press(client, first, "right")
    assert 'name="back_to" value="wrong"' in press(client, first, "right", was="wrong")
    press(client, first, "undo", was="right", back_to="wrong")
    assert SpotCheck.objects.get(pk=first.pk).mark == "wrong"
    assert first.asked in press(client, first, "undo", was="wrong")
    assert "not something this page can do" in press(client, first, "maybe")
    press(client, first, "unsure")
    assert "All done" in press(client, second, "right")
    assert "Mark " not in client.get("/admin/").text


def test_a_gap_reaches_her_team_once_whatever_the_rules_now_say(project, owner, it, hr, signed_in):
    client, (check,) = signed_in(owner), take_in(project, last_week(LEAVE, ANSWER, user_reference="u1"))
    assert "Only one that is marked" in press(client, check, "gap")
    assert "Make it a gap" in press(client, check, "wrong")
    press(client, check, "gap")
    rule = project.rules.create(name="all", team=it)
    group_pending()
    rule.delete()
    follow_owners()
    assert "It has a gap" in press(client, check, "gap")
    gap = GapGroup.objects.get()
    assert (gap.question, gap.team_ids(), gap.reports.get().origin) == (LEAVE, [hr.pk], "spot_check")
    assert CountedQuestion.objects.get().outcome == "answered"

    take_in(project, last_week(LEAVE, ANSWER, DISPUTE, "Sorry.", user_reference="u1"))
    assert Report.objects.count() == 1
    erase(user="u1")
    assert LEAVE not in str([list(model.objects.values()) for model in (Report, GapGroup, SpotCheck)])


@pytest.mark.parametrize("by", ["Kebivo", "the agent"])
def test_a_gap_that_is_filed_already_isnt_doubled(by, project, owner, signed_in, report):
    if by == "the agent":
        report(LEAVE, conversation_id="c1", created_at=weeks_ago())
    client, (check,) = signed_in(owner), take_in(project, last_week(LEAVE, DECLINE if by == "Kebivo" else ANSWER))
    assert "Make it a gap" not in press(client, check, "no_answer")
    press(client, check, "gap")
    assert Report.objects.count() == 1


@pytest.mark.parametrize("way", ["conversation", "user", "retention", "turned off"])
def test_the_text_goes_and_the_mark_stays(way, project, owner, signed_in):
    events = last_week(LEAVE, ANSWER, VPN, ANSWER, user_reference="u1")
    marked, _ = take_in(project, events)
    set_mark(marked.pk, "wrong", was="", by=owner)
    if way == "retention":
        CountedQuestion.objects.update(counted_at=timezone.now() - timedelta(days=31))
        drop_old_text()
    elif way == "turned off":
        Project.objects.update(spot_checks=False)
        assert is_draw_due()
        draw_samples()
    else:
        erase(**{way: "u1" if way == "user" else "c1"})
    take_in(project, events)

    assert list(SpotCheck.objects.values_list("turns", "user_reference")) == [(None, "")] * 2
    results = results_for(owner)
    assert (results.judged, results.lost, results.waiting, is_draw_due()) == (1, 1, 0, False)
    assert "The mark still counts" in signed_in(owner).get(f"{PAGE}?check={marked.pk}").text
    assert "nothing to go by" in press(signed_in(owner), marked, "gap")


def test_a_project_that_has_it_off_copies_nothing(project):
    project.spot_checks = False
    project.save()
    take_in(project, many(range(2)))
    assert (CountedQuestion.objects.count(), SpotCheck.objects.count()) == (2, 0)


def test_sight_follows_todays_teams(project, owner, outsider, it, signed_in):
    first, second = take_in(project, many(range(2)))
    set_mark(first.pk, "right", was="", by=owner)

    def sees(user):
        pages = [signed_in(user).get(url, follow=True).text for url in (PAGE, f"{PAGE}?check={first.pk}", "/admin/")]
        return [first.asked in pages[1], second.asked in pages[0], "Mark 1 of" in pages[2], bool(results_for(user))]

    assert (sees(owner), sees(outsider)) == ([True] * 4, [False] * 4)
    Project.objects.update(fallback_team=it)
    follow_owners()
    assert (sees(owner), sees(outsider)) == ([False] * 4, [True] * 4)
    assert "among your spot checks" in press(signed_in(owner), second, "right")


def test_home_and_progress_count_what_waits_alike_and_a_link_says_what_is_so(project, owner, signed_in):
    checks = take_in(project, many(range(2)) + many(range(3), weeks=2))
    client = signed_in(owner)

    home, progress = client.get("/admin/").text, client.get("/admin/progress/").text
    assert "Mark 2 of" in home
    assert "2 from the week of" in progress
    assert all("Earlier weeks have 3 more" in page for page in (home, progress))
    assert "That one has no mark" in client.get(PAGE, {"check": checks[0].pk}, follow=True).text
    for never in (10**9, "x"):
        assert "among your spot checks" in client.get(PAGE, {"check": never}, follow=True).text


def test_the_note_is_shown_only_to_those_who_may_open_it(project, handbook, owner, it, signed_in):
    handbook.write({"leave.md": "# Parental leave\n\nYou get sixty days of parental leave.", "vpn.md": "# VPN"}).audit()
    ProjectLink.objects.create(project=project, knowledge_base=handbook.row)
    take_in(project, last_week(LEAVE, ANSWER))
    assert "been searched" in signed_in(owner).get(PAGE).text
    find_passages()
    assert not unsearched()
    assert "sixty days" in signed_in(owner).get(PAGE).text
    handbook.write({"leave.md": "# Parental leave\n\nYou get ninety days of parental leave, in all."}).audit()
    assert "edited since" in signed_in(owner).get(PAGE).text
    Note.objects.update(team=it)
    assert "sixty days" not in signed_in(owner).get(PAGE).text


def test_progress_weighs_teams_and_weeks_and_states_what_is_left_out(
    project, other_project, hr, it, owner, administrator, signed_in
):
    other_project.fallback_team = it
    other_project.save()
    take_in(project, many(range(30)) + many(range(30), weeks=2) + many(range(5), weeks=3, reply=DECLINE))
    checks = take_in(other_project, many(range(20), name="it"))
    unmarked = [check for check in checks if check.question.outcome == "missed"]
    set_mark(unmarked[0].pk, "unsure", was="", by=administrator)
    assert "It takes about <strong>20 more" in signed_in(owner).get("/admin/progress/").text
    for check in set(checks) - set(unmarked):
        set_mark(check.pk, "right" if check.question.team_id == hr.pk else "wrong", was="", by=administrator)

    page = " ".join(signed_in(administrator).get("/admin/progress/").text.split())
    for words in (
        "About 75% got a right answer",  # 60 of 80, where the bare marks say 20 of 30
        "between 59% and 87%",
        "Kebivo counted 100% as answered",
        "too hopeful",
        "agreed with your mark about 75%",
        "30 of the 35 conversations",
        "1 is left out",
        "4 from the week of",
        "80 of the 85 questions",
    ):
        assert words in page
    assert (results_for(owner).right.share, results_for(owner).asked) == (100, 65)

    before = results_for(administrator)
    delete_team(it, successor=hr, by=administrator)
    assert results_for(owner) == before


def test_a_new_weeks_first_mark_doesnt_take_the_figure_away(project, owner):
    for check in take_in(project, many(range(11), weeks=2) + many(range(11), weeks=3)):
        set_mark(check.pk, "right", was="", by=owner)
    before = results_for(owner)
    first = next(check for check in take_in(project, many(range(11), reply=DECLINE)) if not check.mark)
    set_mark(first.pk, "no_answer", was="", by=owner)
    after = results_for(owner)
    assert (after.right, after.kebivos, after.set_aside) == (before.right, 100, 1)
    assert before.right.share == 100


def test_a_question_known_only_from_a_rating_has_its_chance_too(chat):
    chat.rate(question=LEAVE, answer=ANSWER)
    go_quiet()
    (check,) = SpotCheck.objects.all()
    assert (check.asked, check.reply, check.miss_keys) == (LEAVE, ANSWER, [Report.objects.get().miss_key])


def test_pages_take_a_fixed_number_of_queries(project, owner, signed_in):
    client, counts = signed_in(owner), []
    for weeks in (1, 2):
        *others, _ = take_in(project, many(range(3 * weeks), weeks=weeks, reply=DECLINE))
        SpotCheck.objects.update(mark="")
        SpotCheck.objects.filter(pk__in=[each.pk for each in others]).update(mark="wrong", marked_by=owner)
        with CaptureQueriesContext(connection) as queries:
            assert {client.get(PAGE + query).status_code for query in ("", "?marked", f"?check={others[0].pk}")} == {
                200
            }
        counts.append(len(queries))
    assert counts[0] == counts[1]
