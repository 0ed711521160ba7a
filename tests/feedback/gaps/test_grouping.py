from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from feedback.gaps import status
from feedback.gaps.grouping.reports import group_imported, group_pending
from feedback.gaps.models import GapGroup, Report, Rule
from feedback.gaps.routing import PlainRule, Router
from feedback.gaps.weekly_digest import latest_week_end, queue_weekly_digests
from kebivo.core.models import Delivery, Destination
from kebivo.lib.errors import Conflict
from kebivo.nlp.normalisation import normalise
from tests.support.threads import at_once


@pytest.fixture
def rule(project):
    def add(name, *to, **fields):
        made = project.rules.create(name=name, **fields)
        made.to.set(Destination.objects.get_or_create(name=each, type="email")[0] for each in to or [name])

    return add


def told():
    return list(Delivery.objects.order_by("id").values_list("destination__name", flat=True))


def test_one_wording_is_one_group_within_a_project_and_type(report, other_project):
    group = report("What's the “VPN” – again?")

    assert report('WHAT’S  the\n"ＶＰＮ" - again ？！') == group
    assert report("What's the VPN again?") != group
    assert report(group.question, event_type="knowledge_correction") != group
    assert report(group.question, project=other_project) != group
    assert GapGroup.objects.get(pk=group.pk).occurrence_count == 2


@given(st.text(st.characters(max_codepoint=0x24F)))
def test_spacing_and_end_marks_never_change_a_wording(question):
    assert normalise(f"  {question.replace(' ', '  ')} ?!") == normalise(question)


@given(
    st.lists(st.tuples(st.frozensets(st.sampled_from("abc")), st.sampled_from(["any", "all"]), st.booleans())),
    st.sets(st.sampled_from("abc")),
)
def test_rules_match_in_order_until_one_stops(specs, tags):
    rules = [PlainRule(name=str(n), tags=t, match=m, continues=c) for n, (t, m, c) in enumerate(specs)]
    fitting = [r for r in rules if not r.tags or {"any": any, "all": all}[r.match](tag in tags for tag in r.tags)]
    stop = next((n + 1 for n, r in enumerate(fitting) if not r.continues), len(fitting))

    route = Router(rules, PlainRule(name="fallback")).route(tags, "knowledge_gap")

    assert list(route.rules) == (fitting[:stop] or [PlainRule(name="fallback")])


def test_a_new_group_is_announced_once(report, hr_mail, hr):
    group = report("Line one\nline two " + "x" * 80, context="Looked in leave.md")
    report(group.question)

    notice = Delivery.objects.get()
    assert notice.subject == "[Knowledge Gap] support — Line one line two " + "x" * 42
    assert notice.url.endswith(f"/admin/feedback/gapgroup/{group.pk}/change/")
    assert notice.payload["feedback"] == {
        "question": group.question,
        "correction": None,
        "context": "Looked in leave.md",
    }
    assert list(group.teams.all()) == [hr]


def test_a_report_reaches_a_destination_once_however_many_rules_name_it(report, rule):
    rule("first", "tracker", notify="every_report", continues=True)
    rule("second", "tracker", "mail")
    rule("never")

    report(), report()

    assert sorted(told()) == ["mail", "tracker", "tracker"]


def test_a_group_belongs_to_every_team_that_its_reports_route_to(report, rule, hr, it):
    rule("people", tags=["leave"], team=hr)
    rule("kit", tags=["vpn"], team=it, event_types=["knowledge_gap"])

    report(tags=["leave"])

    assert list(report(tags=["vpn"]).teams.all()) == [hr, it]
    assert told() == ["people", "kit"]


def test_a_repeat_reopens_a_resolved_group_and_tells_whoever_fixed_it(report, rule, owner):
    rule("people", tags=["leave"])
    status.resolve_group(report(tags=["leave"]), by=owner, note="Added to leave.md")

    group = report()

    assert group.status == "open"
    assert [change.kind for change in group.history.all()] == ["opened", "resolved", "reopened"]
    assert told() == ["people", "people"]
    assert "The earlier fix: Added to leave.md" in Delivery.objects.latest("id").text


def test_a_report_from_before_the_fix_reopens_nothing(report, owner):
    status.resolve_group(report(), by=owner, note="")

    assert report(created_at=timezone.now() - timedelta(seconds=5)).status == "resolved"


def test_a_dismissed_group_counts_and_stays_quiet(report, owner, hr_mail):
    status.dismiss_group(report(), by=owner)

    group = report()

    assert (group.status, group.occurrence_count, told()) == ("dismissed", 2, ["hr-mail"])


def test_an_imported_group_is_announced_at_its_first_live_report(report, project, hr_mail):
    group_imported(project, [Report(project=project, question="Old?", import_key="1")])
    assert told() == []

    assert report("Old?").occurrence_count == 2
    assert told() == ["hr-mail"]


@given(moves=st.lists(st.sampled_from(["resolve", "dismiss", "start", "reopen"]), max_size=8))
def test_each_move_is_recorded_or_refused(project, owner, moves):
    group = GapGroup.objects.create(project=project, question="Why?")
    for move in moves:
        before, lines = group.status, group.history.count()
        is_allowed = (
            before == "open" if move == "start" else (move == "reopen") == (before in ("resolved", "dismissed"))
        )
        try:
            getattr(status, f"{move}_group")(group, by=owner, note="")
        except Conflict:
            assert not is_allowed
        assert (group.status != before, group.history.count() - lines) == (is_allowed, is_allowed)


def test_a_batch_takes_a_fixed_number_of_queries(project, hr_mail):
    def queries(numbers):
        Report.objects.bulk_create(Report(project=project, question=str(n), tags=["a"]) for n in numbers)
        with CaptureQueriesContext(connection) as captured:
            group_pending()
        return len(captured)

    assert queries(range(2)) == queries(range(10, 40))


def test_one_bad_row_holds_up_no_other(project):
    Report.objects.bulk_create(Report(project=project, question=str(n), tags=5 if n == 3 else []) for n in range(8))

    with pytest.raises(RuntimeError, match="could not be grouped"):
        group_pending()

    assert Report.objects.get(state="pending").question == "3"


def test_workers_that_race_double_nothing(project, hr_mail, transactional_db):
    Report.objects.bulk_create(Report(project=project, question=str(n % 10)) for n in range(100))

    at_once(group_pending, group_pending, group_pending)

    assert list(GapGroup.objects.values_list("occurrence_count", flat=True)) == [10] * 10
    assert len(told()) == 10


def test_the_weekly_digest_goes_once_and_covers_its_rules_groups(report, rule, owner):
    rule("weekly", tags=["leave"], notify=Rule.Notify.WEEKLY_DIGEST)
    for question in "abbc":
        group = report(question, tags=["leave"])
    report("elsewhere")
    status.resolve_group(group, by=owner, note="")
    queue_weekly_digests()
    assert told() == []

    for _ in range(2):
        queue_weekly_digests(timezone.now() + timedelta(days=7, hours=8))

    body = Delivery.objects.get().payload
    assert [(top["question"], top["occurrences"]) for top in body["top_groups"]] == [("b", 2), ("a", 1)]
    assert (body["open_group_count"], body["resolved_count"], body["reopened_count"]) == (2, 1, 0)


def test_the_week_turns_on_monday_morning():
    assert latest_week_end(datetime(2026, 6, 8, 7, 59, tzinfo=UTC)) == datetime(2026, 6, 1, tzinfo=UTC)
    assert latest_week_end(datetime(2026, 6, 8, 8, 0, tzinfo=UTC)) == datetime(2026, 6, 8, tzinfo=UTC)
