"""Who asks what, and when."""

from random import Random
from typing import NamedTuple

PEOPLE, RATERS = 120, 0.1
FIRST_MINUTE, LAST_MINUTE = 11 * 60, 17 * 60
POPULAR_FOR = 5
"""Days for which a fault's subject is asked one to three times a day. Then it is as popular as it was."""


class Question(NamedTuple):
    minute: int
    """Of the day. No two share one, so the time on a finding's page tells which reply it is about."""
    text: str
    user: str
    will_rate: bool


def questions_of(day, subjects, faults, seed):
    by_popularity = Random(f"{seed} popularity").sample(subjects, len(subjects))
    random, asked = Random(f"{seed} staff {day}"), []
    total = random.randint(30, 40)
    for fault in faults:
        if fault.questions and day - fault.day < POPULAR_FOR:
            asked += random.choices(fault.questions, k=random.randint(1, 3))
    weights = [1 / (rank + 5) for rank in range(len(subjects))]
    asked += [random.choice(each.wordings) for each in random.choices(by_popularity, weights, k=total - len(asked))]
    minutes = random.sample(range(FIRST_MINUTE, LAST_MINUTE), len(asked))
    return sorted(
        Question(minute, text, f"staff-{random.randrange(PEOPLE)}", random.random() < RATERS)
        for minute, text in zip(minutes, asked, strict=True)
    )
