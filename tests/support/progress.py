"""Rows for Progress to count, and a reader of its tables."""

import random
import re
from datetime import UTC, date, datetime, timedelta
from html import unescape
from types import SimpleNamespace

import pytest
from django.utils import timezone

from audit.models import CountedQuestion, Finding, Run
from audit.quality.sums import recounting
from feedback.gaps.models import GapGroup, GroupChange, Report
from feedback.topics.models import Topic
from knowledge.models import KnowledgeBase

PAGE = "/admin/progress/"
NOW = datetime(2026, 3, 19, 12, tzinfo=UTC)
MONDAYS = [date(2026, 1, 12) + timedelta(weeks=n) for n in range(10)]
HOLE = MONDAYS[2]
OUTCOMES = ("answered", "missed", "disputed", "wrong")
ENDINGS = {"answered": "replied", "wrong": "replied"}


@pytest.fixture
def on_a_thursday(monkeypatch):
    monkeypatch.setattr(timezone, "now", lambda: NOW)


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
def ten_weeks(on_a_thursday, project, other_project, hr, it, reject):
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
