"""Every number on Progress, against a count of the rows that shares no code with the page."""

import json
import random
import re
from collections import Counter
from datetime import UTC, date, datetime, timedelta
from html import unescape
from statistics import median
from types import SimpleNamespace

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from audit.models import CountedQuestion, Finding, Run
from audit.quality.sums import recounting
from feedback.gaps import counts
from feedback.gaps.erasure import erase_reports
from feedback.gaps.models import GapGroup, GroupChange, Report, StoredGapCounts
from feedback.reviews.models import Rejection
from feedback.topics.models import Topic
from knowledge.models import KnowledgeBase
from tests.support.browser import sign_in

PAGE = "/admin/progress/"
NOW = datetime(2026, 3, 19, 12, tzinfo=UTC)
MONDAYS = [date(2026, 1, 12) + timedelta(weeks=n) for n in range(10)]
HOLE = MONDAYS[2]
OUTCOMES = ("answered", "missed", "disputed", "wrong")
ENDINGS = {"answered": "replied", "wrong": "replied"}


@pytest.fixture(autouse=True)
def _on_a_thursday(monkeypatch):
    monkeypatch.setattr(timezone, "now", lambda: NOW)


def monday_of(moment):
    return date.fromisocalendar(*moment.isocalendar()[:2], 1)


def at(monday, hours):
    return min(datetime(monday.year, monday.month, monday.day, tzinfo=UTC) + timedelta(hours=hours), NOW)


def ask(asked):
    """Each is an outcome, and the other fields of its question."""
    with recounting() as recount:
        for key, (outcome, fields) in enumerate(asked, CountedQuestion.objects.count()):
            recount.add(
                CountedQuestion(key=key, ending=ENDINGS.get(outcome, outcome), is_wrong=outcome == "wrong", **fields)
            )


def gap(topic, team, question, **fields):
    made = GapGroup.objects.create(project=topic.project, topic=topic, question=question, subject=topic.name, **fields)
    made.teams.add(team)
    return made


def asked_by(group, people, when=NOW, **fields):
    shared = {"project": group.project, "group": group, "state": "grouped", "question": group.question, **fields}
    Report.objects.bulk_create(Report(user_reference=each, created_at=when, **shared) for each in people)


def fill_gaps(chance, topics, teams):
    for n in range(40):
        first = at(chance.choice(MONDAYS[:-1]), chance.choice([0, 50, 167.999]))
        made = gap(topics[n % 3], teams[n % 3 == 2 or n == 0], f"Question {n}?", first_seen_at=first)
        asked_by(made, [f"p{n}"], first, agent_id=("chat", "voice")[n % 2])
        if n < 6:
            asked_by(made, [f"p{n}-{each % 7}" for each in range(9 + n)], NOW - timedelta(days=6, hours=12))
            asked_by(made, [f"q{each}" for each in range(n)], NOW - timedelta(days=6, hours=13))
        elif n % 4:
            waited = timedelta(hours=chance.randrange(50, 150))
            made.history.create(kind="resolved", at=first + waited / 2, waited=waited)
            if n % 5 == 0:
                made.history.create(kind="reopened", at=NOW + timedelta(seconds=1))
    GroupChange.objects.filter(at__gt=NOW, kind="resolved").update(at=NOW)


@pytest.fixture
def history(project, other_project, hr, it, reject):
    """Ten weeks that get better, one of them without data. Both teams have gaps in Leave."""
    chance = random.Random(1)
    # First, since saving a knowledge base gives each question to its owner again.
    run = Run.objects.create(knowledge_base=KnowledgeBase.objects.create(name="notes"), started_at=NOW)
    topics = [Topic.objects.create(project=project, name=name) for name in ("Leave", "Pay", "Laptops")]
    joined = Topic.objects.create(project=project, joined_into=topics[0])
    places = [
        (topics[0], hr),
        (joined, hr),
        (topics[0], it),
        (topics[1], hr),
        (topics[2], it),
        (None, hr),
        (None, None),
    ]
    ask(
        (
            chance.choices(OUTCOMES, [4 + 2.5 * week, 4, 1, 1])[0],
            {
                "asked_at": at(monday, chance.choice([0, 80, 167.999])),
                "agent": chance.choice(["chat", "voice", "only-it" if team == it else "chat"]),
                "project": project if topic else other_project,
                "topic": topic,
                "team": team,
            },
        )
        for week, monday in enumerate(MONDAYS)
        for topic, team in chance.choices(places, k=0 if monday == HOLE else 120)
    )
    fill_gaps(chance, topics, [hr, it])
    for n in range(20):
        fields = {"team": (hr, it)[n % 2], "is_noise": n % 3 == 0, "first_seen_at": NOW - timedelta(days=n % 12)}
        Finding.objects.create(knowledge_base=run.knowledge_base, run=run, key=n, code="wrong_answer", **fields)
    reject(), reject(), reject(producing_node_id="other")
    return SimpleNamespace(leave=topics[0], laptops=topics[2])


def words(html):
    return " ".join(unescape(re.sub(r"<[^>]+>", "", html)).split())


def tables(html):
    """Each one's rows of cells, by its caption."""
    found = {}
    for caption, body in re.findall(r"<caption[^>]*>(.*?)</caption>(.*?)</table>", html, re.S):
        rows = re.findall(r"<tr.*?</tr>", body, re.S)[1:]
        found[caption] = [[words(cell) for cell in re.findall(r"<t[hd][ >].*?</t[hd]>", row, re.S)] for row in rows]
    return found


def label(day, last=MONDAYS[-1]):
    return day.strftime("%d %b").lstrip("0") + (" (so far)" if day == last else "")


def share(questions, outcome="answered"):
    return round(100 * sum(each.outcome == outcome for each in questions) / len(questions))


def facets_of(question):
    topic = question.topic and (question.topic.joined_into or question.topic)
    return {"agent": question.agent, "team": question.team, "topic": topic, "project": question.project}


def seen_by(user, **chosen):
    """Questions and gaps."""
    teams = set(user.teams.all())
    questions = [
        each
        for each in CountedQuestion.objects.select_related("team", "project", "topic__joined_into")
        if (user.is_superuser or each.team in teams) and chosen.items() <= facets_of(each).items()
    ]
    gaps = []
    for each in GapGroup.objects.prefetch_related("teams", "reports", "history", "topic", "project"):
        own, agents = set(each.teams.all()), {report.agent_id for report in each.reports.all()}
        has = {"agent": agents, "team": own, "topic": {each.topic}, "project": {each.project}}
        if (user.is_superuser or own & teams) and all(value in has[facet] for facet, value in chosen.items()):
            gaps.append(each)
    return questions, gaps


def fixes_in(gaps, monday):
    return [c for each in gaps for c in each.history.all() if c.kind == "resolved" and monday_of(c.at) == monday]


def halves(questions):
    before = [each for each in questions if MONDAYS[1] <= monday_of(each.asked_at) < MONDAYS[5]]
    return before, [each for each in questions if monday_of(each.asked_at) >= MONDAYS[5]]


def check_the_rate(client, html, questions, gaps):
    weeks = []
    for monday in MONDAYS:
        own = [each for each in questions if monday_of(each.asked_at) == monday]
        tally = Counter(each.outcome for each in own)
        cells = [*(f"{share(own, o)}% ({tally[o]})" for o in OUTCOMES), str(len(own))] if own else ["No data"] * 5
        weeks.append([label(monday), *cells, str(len(fixes_in(gaps, monday)))])
    assert tables(html)["Questions by week"] == weeks

    drawing = json.loads(re.search(r'<script type="application/json">(.*?)</script>', html)[1])
    for place, series in enumerate(drawing["series"], 1):
        drawn = ["No data" if bar["size"] is None else f"{round(bar['size'])}%" for bar in series["bars"]]
        assert drawn == [week[place].split(" (")[0] for week in weeks]
    assert re.findall(r'k-long">(\d+)<', html) == [week[5] for week in weeks if week[5] != "No data"]
    marks = re.findall(r'k-fix" href="([^"]*)" aria-label="(\d+)', html)
    assert [number for _, number in marks] == [week[6] for week in weeks if week[6] != "0"]
    for link, number in marks[:1]:
        assert client.get(unescape(link)).context["cl"].result_count == int(number)

    (before, recent), text = halves(questions), words(html)
    assert f"{share(recent)}% of {len(recent)} questions were answered since 16 Feb." in text
    assert f"{share(before)}% of {len(before)} in the four weeks before" in text
    assert re.findall(r"That is up (\d+)", text) in ([], [str(share(recent) - share(before))])
    for outcome in OUTCOMES:
        number = sum(each.outcome == outcome for each in recent)
        assert f"{outcome.capitalize()} {share(recent, outcome)}% {number} " in text


def check_a_table(html, facet, questions):
    def name(question):
        value = facets_of(question)[facet]
        return getattr(value, "name", value) or f"No {facet}"

    rows = tables(html)[f"By {facet}"]
    assert {row[0] for row in rows} == set(map(name, questions))
    for title, asked, answered, change in rows:
        before, recent = halves([each for each in questions if name(each) == title])
        assert (asked, answered) == (str(len(recent)), f"{share(recent)}%")
        changes = ("Not clear", "Too few to say", f"Up {share(recent) - share(before)} points")
        assert change in (["–Not compared"] if title == f"No {facet}" else changes)
        tally = Counter(each.outcome for each in recent)
        assert "; ".join(f"{tally[outcome]} {outcome}" for outcome in OUTCOMES) in html


def rising(gaps, name_of):
    first, people = datetime(2026, 3, 13, tzinfo=UTC), {}
    for each in gaps:
        now, before = people.setdefault(name_of(each), (set(), set()))
        for report in each.reports.all():
            if report.created_at >= first - timedelta(days=7):
                (now if report.created_at >= first else before).add(report.user_reference)
    counted = [(name, len(now), len(before)) for name, (now, before) in people.items()]
    return sorted([name, str(a), str(b)] for name, a, b in counted if a >= 4 and a - b >= 2 * (a + b) ** 0.5)


def check_the_gaps(shown, gaps):
    flow, speed, holding = [], [], []
    for monday in MONDAYS[-8:]:
        fixes = fixes_in(gaps, monday)
        back = sum(any(line.kind == "reopened" for line in fix.group.history.all()) for fix in fixes)
        flow.append([label(monday), str(sum(monday_of(g.first_seen_at) == monday for g in gaps)), str(len(fixes))])
        days = fixes and round(median(fix.waited for fix in fixes) / timedelta(days=1))
        speed.append([label(monday), f"{days} days" if fixes else "No data"])
        holding.append([label(monday), f"{back / len(fixes):.0%} ({back} of {len(fixes)})" if fixes else "No data"])
    assert [shown[title] for title in ("Gaps opened and resolved", "Time to resolve", "Reopen rate")] == [
        flow,
        speed,
        holding,
    ]
    assert sorted(shown["Topics rising this week"]) == rising(gaps, lambda each: each.topic.name)
    assert sorted(shown["Questions rising this week"]) == rising(gaps, lambda each: each.question)


def check_the_audit(shown, user):
    findings = [each for each in Finding.objects.all() if user.is_superuser or each.team in user.teams.all()]
    nights = [NOW.date() - timedelta(days=back) for back in range(9, -1, -1)]
    found = Counter(each.first_seen_at.date() for each in findings)
    assert shown["Findings by night"] == [[label(night, None), str(found[night])] for night in nights]
    noise = sum(each.is_noise for each in findings)
    assert [row[1] for row in shown["Noise rate"]] == [
        f"{noise / len(findings):.0%} ({noise} of {len(findings)}), too noisy"
    ]
    nodes = Counter(f"{each.pipeline.name}: {each.producing_node_id}" for each in Rejection.objects.all())
    assert shown["Rejections by pipeline and node"] == [[name, str(n)] for name, n in nodes.most_common()]


def test_every_number_equals_a_count_of_the_rows(history, owner, administrator, hr, project, signed_in, monkeypatch):
    for user in (owner, administrator):
        client, (questions, gaps) = signed_in(user), seen_by(user)
        html = client.get(PAGE).text

        assert "Yes, it answers more" in html
        check_the_rate(client, html, questions, gaps)
        for facet in ("agent", "topic", "project", *["team"] * user.is_superuser):
            check_a_table(html, facet, questions)
        check_the_gaps(tables(html), gaps)
        check_the_audit(tables(html), user)
        assert len(tables(html)) == 12 + user.is_superuser, "A table that this test doesn't check"

        leave = {"topic": history.leave}
        for chosen in ({"agent": "chat"}, leave, {"team": hr, "project": project}, {"agent": "chat", **leave}):
            html = client.get(PAGE, {facet: getattr(value, "pk", value) for facet, value in chosen.items()}).text
            check_the_rate(client, html, *seen_by(user, **chosen))
        check_a_table(html, "agent", seen_by(user, **leave)[0])

    monkeypatch.setattr(counts, "REPORTS_READ", 0)
    counts.store_counts()
    for user in (owner, administrator):
        html = signed_in(user).get(PAGE).text
        assert "Counted at 12:00" in html
        check_the_gaps(tables(html), seen_by(user)[1])


def test_an_owner_learns_nothing_of_another_team(history, owner, it, signed_in):
    client = signed_in(owner)

    assert not re.search("Laptops|only-it|Question [025]\\?", client.get(PAGE).text)
    bad = [{"team": "x"}, {"team": 10**30}, {"topic": "x"}, {"agent": "\0"}, {"until": "0001-01-01"}]
    for query in [{"team": it.pk}, {"topic": history.laptops.pk}, *bad]:
        html = client.get(PAGE, query).text
        assert "isn't among yours" in html
        assert "Questions by week" not in html
    assert "No questions in these weeks" in client.get(PAGE, {"agent": "only-it"}).text


def test_counts_made_ahead_name_nothing_that_has_left_and_soon_lapse(project, hr, it, owner, signed_in, monkeypatch):
    asked_by(made := gap(Topic.objects.create(project=project, name="Leave"), hr, "Sabbatical?"), "abcd")
    monkeypatch.setattr(counts, "REPORTS_READ", 0)
    counts.store_counts()
    assert "Sabbatical?" in signed_in(owner).get(PAGE).text

    made.set_teams([it.pk])

    assert not re.search("Sabbatical|Leave", signed_in(owner).get(PAGE).text)
    assert counts.counts_for(owner, NOW + timedelta(minutes=16))[1] is None
    monkeypatch.setattr(counts, "REPORTS_READ", 4)
    counts.store_counts()
    assert not StoredGapCounts.objects.exists()
    assert not counts.is_counting_due()


def test_without_conversations_there_is_no_rate_and_no_empty_chart(owner, administrator, signed_in):
    hers, theirs = (signed_in(user).get(PAGE).text for user in (owner, administrator))

    assert "There is no answer rate yet" in hers
    assert "Ask an administrator" in hers
    assert "/admin/connect/" not in hers
    assert 'k-primary" href="/admin/connect/"' in theirs
    assert "<canvas" not in hers + theirs


def test_earlier_weeks_can_be_reached(project, hr, owner, signed_in):
    ask([("missed", {"asked_at": NOW - timedelta(weeks=14), "agent": "chat", "team": hr, "project": project})])
    client = signed_in(owner)

    earlier = re.search(r'href="([^"]*)">Earlier weeks', client.get(PAGE).text)[1]

    text = words(client.get(PAGE + earlier).text)
    assert "Too early to say 0% of 1 question was answered from 8 Dec to 14 Dec 2025." in text
    assert "so far" not in text


def test_small_topics_get_no_rate_and_what_is_left_no_change(project, hr, administrator, signed_in):
    big, small, smaller = (Topic.objects.create(project=project, name=name) for name in ("Leave", "Pay", "Desks"))
    for topic in (big, small, smaller):
        gap(topic, hr, f"{topic}?")
    before, recent = ({"asked_at": at(monday, 1), "project": project} for monday in MONDAYS[-3:-1])
    ask([("missed", recent | {"topic": topic, "team": hr}) for topic in [big] * 10 + [small] * 9 + [smaller]])
    ask([("missed", before), ("answered", recent)] * 30)
    client = signed_in(administrator)

    html = client.get(PAGE).text

    assert tables(html)["By topic"] == [
        ["Leave", "10", "0%", "Too few to say"],
        ["Smaller topics", "10", "No rate", "–Not compared"],
        ["No topic", "30", "100%", "–Not compared"],
    ]
    assert tables(html)["By team"][-1] == ["No team", "30", "100%", "–Not compared"]
    assert "Choose a fallback team" in html
    assert str(small.pk) not in html
    assert "Too few questions for a rate It had 9" in words(client.get(PAGE, {"topic": small.pk}).text)


def test_a_small_team_reads_the_figure_that_its_row_has(project, hr, it, owner, administrator, signed_in):
    for monday in MONDAYS[-7:]:
        fields = {"asked_at": at(monday, 1), "project": project}
        ask([("answered" if monday > MONDAYS[-4] else "missed", fields | {"team": hr})])
        ask([("answered", fields | {"team": it})] * 10)

    theirs = signed_in(administrator).get(PAGE).text

    assert ["hr", "4", "75%", "Too few to say"] in tables(theirs)["By team"]
    assert "By team, since 23 Feb" in theirs
    assert "75% of 4 questions were answered since 23 Feb." in words(signed_in(owner).get(PAGE).text)


def test_it_takes_a_fixed_number_of_queries(project, hr, owner, signed_in):
    client = signed_in(owner)

    def queries(numbers):
        for n in numbers:
            topic = Topic.objects.create(project=project, name=f"Topic {n}")
            asked_by(gap(topic, hr, f"Question {n}?"), "abcdef"[:n])
            fields = {"asked_at": NOW - timedelta(weeks=n), "agent": str(n), "team": hr, "topic": topic}
            ask([("answered", fields | {"project": project})])
        with CaptureQueriesContext(connection) as captured:
            client.get(PAGE)
        return len(captured)

    assert queries([1]) == queries(range(2, 14))


def test_one_person_who_asks_ten_times_is_no_rise_even_once_erased(project, hr, owner, signed_in, report):
    topic = Topic.objects.create(project=project, name="Leave")
    for _ in range(10):
        report("Named?", user_reference="ann", created_at=NOW)
    asked_by(gap(topic, hr, "Unnamed?"), [""] * 10, conversation_id="one")
    assert "rising" not in signed_in(owner).get(PAGE).text

    erase_reports(Report.objects.filter(user_reference="ann"))

    assert "rising" not in signed_in(owner).get(PAGE).text


def test_the_charts_follow_the_theme_fit_a_phone_and_pass_axe(live_server, history, owner, page):
    def answered_colour():
        return page.evaluate(
            "Chart.getChart(document.querySelector('canvas')).getDatasetMeta(0).data[0].options.backgroundColor"
        )

    Topic.objects.filter(name="Pay").update(
        name="Who approves a claim for a hotel that costs more than the limit for that city?"
    )
    page.goto(live_server.url + PAGE)
    sign_in(page, owner.email)
    page.wait_for_load_state("load")
    light = answered_colour()
    page.evaluate("document.documentElement.classList.add('dark')")
    assert answered_colour() != light

    page.set_viewport_size({"width": 375, "height": 800})
    page.get_by_text("The numbers, week by week").press("Enter")
    assert page.get_by_role("table", name="Questions by week").is_visible()
    page.wait_for_function("document.documentElement.scrollWidth <= innerWidth")
    assert not [
        each["id"] for each in Axe().run(page).response["violations"] if each["impact"] in ("serious", "critical")
    ]
    assert page.errors == []
