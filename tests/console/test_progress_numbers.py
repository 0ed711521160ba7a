"""Every number on Progress, against a count of the rows that shares no code with the page."""

import json
import re
from collections import Counter
from datetime import UTC, date, datetime, timedelta
from html import unescape
from statistics import median

from audit.models import CountedQuestion, Finding
from feedback.gaps import counts
from feedback.gaps.models import GapGroup
from feedback.reviews.models import Rejection
from tests.support.progress import MONDAYS, NOW, OUTCOMES, PAGE, tables, words


def monday_of(moment):
    return date.fromisocalendar(*moment.isocalendar()[:2], 1)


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


def test_every_number_equals_a_count_of_the_rows(ten_weeks, owner, administrator, hr, project, signed_in, monkeypatch):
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

        leave = {"topic": ten_weeks.leave}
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
