import random

import pytest

from audit.quality.spot_checks.estimates import ENOUGH, Stratum, estimate, marks_needed

SHAPES = {
    "two weeks": [(300, 10)] * 2,
    "eight weeks": [(300, 10)] * 8,
    "a small team": [(25, 10)] * 4,
    "teams of unequal size": [(2_000, 10), (60, 10), (8, 8)] * 4,
    "weeks marked in part": [(200, 10), (250, 3), (180, 7), (220, 10), (300, 4), (90, 10)],
}


def test_one_large_week_gives_wilsons_interval():
    """Newcombe's (1998) worked example: 81 of 263."""
    assert estimate([Stratum(10**9, 263, 81)]) == pytest.approx((0.3080, 0.2553, 0.3662), abs=1e-4)


def test_a_busy_team_weighs_more_than_a_quiet_one():
    assert estimate([Stratum(900, 30, 30), Stratum(100, 30, 0)]).share == pytest.approx(0.9)


def test_all_right_is_not_certainty_unless_every_question_was_marked():
    assert estimate([Stratum(1_000, 20, 20)]) == pytest.approx((1, 0.84, 1), abs=0.005)
    assert estimate([Stratum(10, 10, 7), Stratum(10, 10, 8)]) == (0.75, 0.75, 0.75)


def test_there_is_no_figure_until_there_are_enough_marks():
    assert marks_needed([]) == ENOUGH
    assert (estimate([Stratum(500, 13, 13)]), marks_needed([Stratum(500, 13, 13)])) == (None, 7)


def test_many_marks_of_a_quiet_team_dont_make_up_for_one_of_a_busy_team():
    quiet = [Stratum(50, 10, 10)] * 3
    needed = marks_needed([Stratum(2_000, 1, 1), *quiet])
    assert estimate([Stratum(2_000, needed, 1), *quiet]) is None
    assert estimate([Stratum(2_000, needed + 1, 1), *quiet])


@pytest.mark.parametrize("shape", SHAPES)
def test_the_interval_holds_the_truth_about_19_times_in_20(shape):
    chance, held, trials = random.Random(shape), 0, 1_000
    for _ in range(trials):
        level, strata, right = chance.uniform(0.4, 0.95), [], 0
        for questions, marked in SHAPES[shape]:
            good = round(questions * (level + chance.uniform(-0.05, 0.05)))
            strata.append(Stratum(questions, marked, sum(n < good for n in chance.sample(range(questions), marked))))
            right += good
        _, low, high = estimate(strata)
        held += low <= right / sum(each.questions for each in strata) <= high
    assert 0.93 <= held / trials <= 0.98
