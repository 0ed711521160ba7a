"""Merging, splitting, handing over and undoing, where they meet."""

import re
from importlib import import_module

import pytest
from django.apps import apps
from django.utils import timezone

from feedback.gaps import status
from feedback.gaps.grouping.fingerprints import first_fingerprint
from feedback.gaps.merging import merge_groups, merge_into_most_asked, split_group, undo_regrouping
from feedback.gaps.models import Fingerprint, GapGroup, Listener, Routing
from kebivo.core.items.working import claim_item, comment_on, hand_over
from kebivo.core.links import console_path
from kebivo.core.models import Delivery, Destination
from kebivo.core.notifications.sending import try_delivery
from kebivo.lib.errors import Refusal
from kebivo.lib.tags import normalise_tags

upgrade = import_module("feedback.migrations.0005_routings_of_earlier_wordings")
PERSIAN, ARABIC = "کارت ملی کجاست", "كارت ملي كجاست؟"


@pytest.fixture(autouse=True)
def rules(project, hr, it, settings):
    settings.EMAIL_HOST = "localhost"  # the tests' backend opens no connection
    for tag, team in {"leave": hr, "vpn": it}.items():
        to = Destination.objects.create(name=team.name, type="email", to=[f"{team}@lists.example.com"])
        project.rules.create(name=tag, tags=[tag], team=team, notify="every_report").to.add(to)


@pytest.fixture
def mailed(mailoutbox):
    """mailed() sends what waits, and returns the addresses that it went to."""

    def send():
        mailoutbox.clear()
        for delivery in Delivery.objects.filter(status="pending"):
            try_delivery(delivery)
        return {address for sent in mailoutbox for address in sent.recipients()}

    return send


@pytest.fixture
def ask(report):
    return lambda question, tag="leave": report(question, tags=[tag])


def now(group):
    return GapGroup.objects.get(pk=group.pk)


def owners(group):
    return [team.name for team in group.teams.all()]


def split(group, question, by):
    return split_group(group, [Fingerprint.objects.get(question=question).pk], by=by)


def press_then_undo(client, group, button):
    page = client.post(console_path(group), {"do": button}, follow=True).text
    return lambda: client.post(re.search(r"/admin/undo/[\w-]+/", page)[0], follow=True).text


def test_after_a_hand_over_only_the_new_team_is_mailed(ask, it, owner, outsider, mailed):
    hand_over(group := ask("a"), it, by=owner)
    ask("a")
    assert mailed() == set()

    status.resolve_group(group, by=outsider, note="Our fix")
    ask("a")

    assert mailed() == {outsider.email}


def test_a_rule_with_no_team_is_told_whoever_has_the_gap(ask, project, it, owner, mailed):
    everything = Destination.objects.create(name="all", type="email", to=["all@lists.example.com"])
    project.rules.update(position=1)
    project.rules.create(name="all", notify="every_report", continues=True).to.add(everything)
    hand_over(ask("a"), it, by=owner)

    assert mailed() == {"all@lists.example.com"}


def test_a_weekly_digest_follows_a_hand_over_and_its_undo(ask, project, it, owner, signed_in):
    project.rules.update(notify="weekly_digest")
    group, client = ask("a"), signed_in(owner)

    page = client.post(console_path(group), {"do": "hand", "team": it.pk}, follow=True).text
    ask("a")
    assert not Listener.objects.exists()

    client.post(re.search(r"/admin/undo/[\w-]+/", page)[0])
    assert list(Listener.objects.values_list("destination__name", "weekly")) == [("hr", True)]


def test_a_split_and_a_merge_keep_the_hand_over(ask, it, owner, outsider):
    merge_groups(ask("b"), into=(group := ask("a")), by=owner)
    hand_over(group, it, by=owner)

    new = split(group, "b", outsider)
    merge_groups(new, into=ask("c", "vpn"), by=outsider)

    assert (owners(ask("a")), owners(ask("b")), owners(ask("c"))) == (["it"], ["it"], ["it"])


def test_a_gap_that_was_handed_over_is_not_merged_with_another_teams(ask, it, administrator):
    hand_over(handed := ask("a"), it, by=administrator)

    for group, into in ((handed, ask("b")), (ask("b"), handed)):
        with pytest.raises(Refusal, match="Hand both to one team"):
            merge_groups(group, into=into, by=administrator)


def test_a_split_is_not_undone_once_its_gap_is_another_teams(ask, it, owner, administrator):
    merge_groups(ask("b"), into=(group := ask("a")), by=owner)
    hand_over(new := split(group, "b", owner), it, by=owner)

    for person, reason in ((owner, "another team's now"), (administrator, "handed to a team since")):
        with pytest.raises(Refusal, match=reason):
            undo_regrouping(group.history.get(kind="split"), by=person)
    assert (ask("b"), owners(new)) == (new, ["it"])


def test_a_team_hears_no_more_once_a_merge_is_undone(ask, administrator, mailed):
    undo_regrouping(merge_groups(ask("b", "vpn"), into=(group := ask("a")), by=administrator), by=administrator)
    mailed()

    status.resolve_group(group, by=administrator, note="")
    ask("a")

    assert (owners(group), mailed()) == (["hr"], {"hr@lists.example.com"})


def test_undoing_one_of_two_merges_leaves_the_other_team_its_question(ask, administrator):
    first = merge_groups(ask("b", "vpn"), into=(group := ask("a")), by=administrator)
    merge_groups(ask("c", "vpn"), into=group, by=administrator)

    undo_regrouping(first, by=administrator)

    assert owners(group) == ["hr", "it"]


def test_regrouping_goes_by_the_rules_of_the_day_on_which_a_report_came(ask, project, it, owner):
    group, other = ask("a"), ask("b")
    project.rules.update(team=it)

    merge_groups(other, into=group, by=owner)

    assert owners(group) == ["hr"]


def test_teams_that_a_program_set_outlast_a_merge_and_its_undo(ask, it, administrator):
    (other := ask("b")).teams.set([it])

    change = merge_groups(other, into=(group := ask("a")), by=administrator)
    assert owners(group) == ["hr", "it"]
    undo_regrouping(change, by=administrator)

    assert (owners(group), owners(other)) == (["hr"], ["it"])


@pytest.mark.parametrize("closed", ["dismiss", "resolve"])
def test_a_merge_closes_no_open_question_and_its_undo_gives_both_back(ask, owner, closed):
    other, _, group = ask("b"), ask("a"), ask("a")
    getattr(status, f"{closed}_group")(group, by=owner, note="")

    assert merge_into_most_asked(GapGroup.objects.all(), by=owner).status == "open"

    undo_regrouping(group.history.get(kind="merged"), by=owner)
    assert (now(group).status, now(other).status) == (group.status, "open")


def test_a_merge_keeps_the_other_gaps_claim_comments_and_warning(ask, owner, signed_in):
    group, other = ask("a"), ask("b")
    claim_item(other, by=owner), comment_on(other, by=owner, note="Asked payroll")
    for each in (group, other):
        status.resolve_group(each, by=owner, note="")
    status.doubt_fix(other, why="Its note has gone.")

    merge_groups(other, into=group, by=owner)

    page = signed_in(owner).get(console_path(group)).text
    assert all(text in page for text in (f"With {owner}", "Asked payroll", "Its note has gone. Reopen"))


def test_a_merge_ends_a_snooze_that_the_new_count_reaches(ask, owner):
    status.snooze_group(group := ask("a"), until=None, times=1, by=owner)

    change = merge_groups(ask("b"), into=group, by=owner)
    assert now(group).is_waiting

    undo_regrouping(change, by=owner)
    assert (now(group).is_snoozed, ask("a").is_snoozed) == (True, False)


def test_a_gap_split_off_a_snoozed_one_is_news_now(ask, owner):
    merge_groups(ask("b"), into=(group := ask("a")), by=owner)
    status.snooze_group(group, until=None, times=2, by=owner)

    assert split(group, "b", owner).waiting_since <= timezone.now()
    assert [ask("a").is_snoozed for _ in range(2)] == [True, False]


def test_no_undo_leaves_a_question_asked_since_in_a_resolved_gap(ask, owner):
    status.resolve_group(other := ask("b"), by=owner, note="")
    change = merge_groups(other, into=ask("a"), by=owner)
    ask("b")
    undo_regrouping(change, by=owner)
    assert now(other).status == "open"

    merge_groups(ask("d"), into=(group := ask("c")), by=owner)
    status.resolve_group(group, by=owner, note="")
    split(group, "d", owner), ask("d")
    undo_regrouping(group.history.get(kind="split"), by=owner)
    assert now(group).status == "open"


def test_a_merge_is_not_undone_over_a_later_decision(ask, owner):
    change = merge_groups(ask("b"), into=(group := ask("a")), by=owner)
    status.dismiss_group(group, by=owner)

    with pytest.raises(Refusal, match="Since then: Dismissed"):
        undo_regrouping(change, by=owner)


def test_a_resolve_is_undone_only_after_the_merge_that_followed_it(ask, owner, signed_in):
    undo = press_then_undo(signed_in(owner), group := ask("a"), "resolve")
    status.dismiss_group(other := ask("b"), by=owner)
    change = merge_groups(other, into=group, by=owner)

    assert "Another gap was merged into it" in undo()
    undo_regrouping(change, by=owner)
    assert (now(group).status, now(other).status) == ("resolved", "dismissed")


@pytest.mark.parametrize("closed", ["dismiss", "resolve"])
def test_a_reopening_is_not_undone_once_the_gap_is_asked_again(ask, owner, signed_in, closed):
    getattr(status, f"{closed}_group")(group := ask("a"), by=owner, note="")
    undo = press_then_undo(signed_in(owner), group, "reopen")
    ask("a")

    assert "asked again since" in undo()
    assert now(group).status == "open"


def charted(client, pattern):
    found = re.findall(rf'<a href="([^"]*{pattern}[^"]*)">([^<]*)', client.get("/admin/progress/").text)
    return [(text, client.get(url.replace("&amp;", "&")).context["cl"].result_count) for url, text in found]


def test_progress_counts_resolved_gaps_that_were_merged_and_no_change_of_mind(ask, owner, signed_in):
    group, other = ask("a"), ask("b")
    for each in (group, other):
        status.resolve_group(each, by=owner, note="")
    merge_groups(other, into=group, by=owner)
    status.reopen_group(group, by=owner)

    assert ("2", 2) in charted(signed_in(owner), "resolved=")
    assert charted(signed_in(owner), "fix_failed=") == [("0% (0 of 2)", 0)]


def test_every_wording_shows_or_the_page_says_that_there_are_more(ask, owner, signed_in, monkeypatch):
    monkeypatch.setattr("feedback.gaps.admin.inbox.WORDINGS_SHOWN", 2)
    merge_groups(ask("b"), into=(group := ask("a")), by=owner)
    assert "most asked wordings" not in signed_in(owner).get(console_path(group)).text

    merge_groups(ask("c"), into=group, by=owner)

    assert "its 2 most asked wordings" in signed_in(owner).get(console_path(group)).text


def test_an_upgrade_gives_each_wording_the_teams_of_the_gap_that_it_came_from(ask, it, administrator, mailed):
    change = merge_groups(other := ask("b", "vpn"), into=(group := ask("a")), by=administrator)
    change.undo = {"status": "open", "wordings": change.undo["wordings"], "teams": [it.pk]}
    change.save()
    other.teams.set([it])
    hand_over(ask("c"), it, by=administrator)
    Routing.objects.all().delete()

    upgrade.give_wordings_routings(apps, None)
    undo_regrouping(change, by=administrator)

    assert (owners(group), owners(other)) == (["hr"], ["it"])
    assert (now(group).destination_ids(weekly=False), ask("c").destination_ids(weekly=False)) == (
        {Destination.objects.get(name="hr").pk},
        set(),
    )


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (PERSIAN, ARABIC),
        ("مرخصی ۵ روز", "مرخصي ٥ روز"),
        ("می‌خواهم بروم", "\u200fمي خواهم بروم"),
        ("Și când?", "Şi când"),
    ],
)
def test_one_question_from_two_keyboards_is_one_gap(ask, one, other):
    assert ask(one) == ask(other)


def as_first_version(group, question):
    group.fingerprints.update(version=1, question=question, digest=first_fingerprint("knowledge_gap", question))
    return group


def test_fingerprints_of_the_first_version_still_find_their_gaps(ask):
    questions = [PERSIAN, ARABIC, "Where is it?", "مرخصي كجاست"]
    groups = [as_first_version(ask(str(n)), question) for n, question in enumerate(questions)]
    assert [ask(question) for question in questions] == groups

    upgrade.renew_digests(apps, None)

    assert [ask(question) for question in [*questions, "مرخصی کجاست"]] == [*groups, groups[-1]]


def test_a_tag_may_be_typed_with_joiners():
    assert normalise_tags(["می\u200cخواهم", "میخواهم", "ශ්\u200dරී", "\u200c"]) == ["میخواهم", "ශ්රී"]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("ลาป่วยได้กี่วัน", "ขอใบกำกับภาษีได้ที่ไหน"),
        ("VPN ใช้ไม่ได้", "VPN ราคาเท่าไหร่"),
        ("Сколько дней отпуска можно перенести на следующий год?", "Сколько можно потратить на гостиницу в поездке?"),
        ("🚗?", "🏥?"),
    ],
)
def test_questions_that_the_model_cannot_read_group_by_wording(model, ask, one, other):
    assert not model.can_read(one)
    assert ask(one) != ask(other)
    assert model.can_read("Où est le café, s'il vous plaît? It’s nº 5.")
