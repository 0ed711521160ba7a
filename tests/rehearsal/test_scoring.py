from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.rehearsal import judging, report, scoring
from tests.rehearsal.pages import GAP, Item
from tests.rehearsal.records import (
    CHANGED,
    DECLINED,
    NOISE,
    REAL,
    RIGHT,
    UNKNOWN,
    WRONG,
    Diary,
    Exchange,
    Fault,
    Sighting,
)

NOW = datetime(2026, 6, 5, tzinfo=UTC)


def fault(**more):
    return Fault(CHANGED, "", ("hr",), number=1, day=3, **more)


def seen(day, team, url="/a/", verdict=REAL, faults=(1,)):
    return Sighting(url, day, team, GAP, "", verdict, faults)


def reply(outcome, *, day=1, faults=(), is_staff=True):
    return Exchange("c1", NOW - timedelta(hours=9), day, "Leave?", "", outcome, is_staff=is_staff, faults=faults)


def test_days_count_from_the_planting_and_only_the_right_team_is_its_owner():
    sightings = [seen(4, "it"), seen(4, "hr", "/other/", faults=()), seen(5, "hr")]
    diary = Diary(28, [fault(mended_on=6)], sightings=sightings, proofs=[(6, "/other/"), (7, "/a/")])

    assert scoring.fate_of(diary.faults[0], diary) == (1, 2, 3, 4)
    assert not scoring.aims(diary).in_a_day


@pytest.mark.parametrize("mended_on", [None, 9])
def test_a_proof_of_what_is_not_mended_does_not_count(mended_on):
    diary = Diary(28, [fault(mended_on=mended_on)], sightings=[seen(4, "hr")], proofs=[(7, "/a/")])

    assert scoring.fate_of(diary.faults[0], diary).proved is None


@given(st.lists(st.sampled_from([REAL, NOISE, UNKNOWN])), st.integers(1, 3))
def test_an_item_counts_once_and_unknown_ones_apart(verdicts, days):
    sightings = [seen(day, "hr", f"/{n}/", verdict) for day in range(days) for n, verdict in enumerate(verdicts)]
    judged = len(verdicts) - verdicts.count(UNKNOWN)

    share = scoring.noise_share(scoring.items_shown(Diary(28, sightings=sightings)))
    assert share == (verdicts.count(NOISE) / judged if judged else None)


def test_the_true_rate_is_of_staffs_questions_and_every_week_must_be_close():
    exchanges = [reply(RIGHT), reply(WRONG, day=7), reply(RIGHT, is_staff=False), reply(RIGHT, day=8)]
    diary = Diary(14, exchanges=exchanges, counted={1: 0.55, 2: 1.0})

    assert [week.true for week in scoring.by_week(diary)] == [0.5, 1]
    assert scoring.aims(diary).rate
    diary.counted[2] = 0.94
    assert not scoring.aims(diary).rate


def test_what_was_not_measured_is_not_met():
    text = report.summary(Diary(1))

    assert (text.count("not planted"), text.count("Missed"), text.count("Met")) == (7, 3, 0)


@pytest.mark.parametrize(
    ("item", "exchange", "judged"),
    [
        (Item("", GAP, "", conversations=("c1",)), reply(WRONG, faults=(1,)), (REAL, (1,))),
        (Item("", GAP, "", conversations=("c1",)), reply(DECLINED), (REAL, ())),
        (Item("", GAP, "", conversations=("c1",)), reply(RIGHT), (NOISE, ())),
        (Item("", GAP, "", conversations=("c2",)), reply(WRONG, faults=(1,)), (UNKNOWN, ())),
        (Item("", "Personal data", "", said_at=(reply(WRONG).at,)), reply(WRONG, faults=(1,)), (NOISE, ())),
        (Item("", "Broken link", "", places=(("a.md", "b.md"),)), reply(RIGHT), (REAL, ())),
        (Item("", "Broken link", "", places=(("a.md", "a.md"),)), reply(RIGHT), (NOISE, ())),
        (Item("", "Notes disagree", ""), reply(RIGHT), (UNKNOWN, ())),
    ],
)
def test_an_item_is_judged_by_what_it_points_at(item, exchange, judged):
    replies = judging.evidence(item, [exchange], now=NOW)

    assert judging.judge(item, replies, faults=[fault()], files={"a.md": ""}, today=NOW.date()) == judged
