"""Turns fixtures/story/conversations.yaml into timed events. It imports no Django."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from random import Random
from typing import Any, NamedTuple

WEEKS, STAFF = 8, 120
SECONDS_BETWEEN_TURNS = 20


@dataclass(frozen=True, kw_only=True)
class Subject:
    """The file's opening comment explains the fields."""

    weekly: int | list[int]
    asks: list[str]
    agent: str = "support-agent"
    about: str = ""
    reply: str = ""
    note: str = ""
    edit: str = ""
    keep: str = ""
    then: str = ""
    human: str = ""
    rating: str = ""
    last_hours_ago: int = 0
    is_wrong: bool = False
    is_wrong_after: str = ""


class Talk(NamedTuple):
    id: str
    subject: Subject
    events: list[dict[str, Any]]
    mark: str
    """What an owner who read it would say in a spot check."""


def _is_working_time(moment: datetime) -> bool:
    return moment.weekday() < 5 and 8 <= moment.hour < 17


class Script:
    def __init__(self, story: dict[str, Any], *, edited_at: Mapping[str, datetime], now: datetime) -> None:
        self.subjects = [Subject(**each) for each in story["subjects"]]
        self.declines, self.thanks = story["declines"], story["thanks"]
        self.edited_at, self.now = edited_at, now
        self.random = Random(0)

    def talks(self) -> list[Talk]:
        asked = [(time, turn, each) for each in self.subjects for turn, time in enumerate(self._times(each))]
        asked.sort(key=lambda each: each[0])
        return [self._talk(f"chat-{1001 + n}", subject, turn, time) for n, (time, turn, subject) in enumerate(asked)]

    def _times(self, subject: Subject) -> Iterator[datetime]:
        """Spread evenly over each week's working hours, as chance alone would hide a fix among so few."""
        counts = subject.weekly if isinstance(subject.weekly, list) else [subject.weekly] * WEEKS
        for week, count in enumerate(counts):
            start = self.now - timedelta(weeks=WEEKS - week)
            hours = [start + timedelta(hours=n) for n in range(1, 7 * 24 - 1)]
            hours = [hour for hour in hours if _is_working_time(hour)]
            for place in range(count):
                hour = hours[int((place + self.random.random()) / count * len(hours))]
                yield hour + timedelta(minutes=self.random.uniform(0, 60))
        if subject.last_hours_ago:
            yield self.now - timedelta(hours=subject.last_hours_ago)

    def _talk(self, id: str, subject: Subject, turn: int, time: datetime) -> Talk:
        knows = bool(subject.reply) and (not subject.edit or time > self.edited_at[subject.edit])
        mark = self._mark(subject, time) if knows and not subject.human else "no_answer"
        turns: list[dict[str, Any]] = [{"role": "user", "text": subject.asks[turn % len(subject.asks)]}]
        if knows:
            turns.append({"text": f"{subject.reply} (source: {subject.note})" if subject.note else subject.reply})
        else:
            turns.append({"text": self.random.choice(self.declines).format(subject.about)})
        if subject.then:
            turns.append({"role": "user", "text": subject.then})
        elif subject.human:
            turns.append({"role": "human_agent", "text": subject.human})
        elif subject.rating:
            turns.append({"type": "rating", "rating": subject.rating, "message_id": f"{id}-1"})
        elif mark == "right" and self.random.random() < 0.15:
            turns.append({"role": "user", "text": self.random.choice(self.thanks)})
        person = f"staff-{self.random.randrange(STAFF)}"
        shared = {"type": "message", "agent": subject.agent, "session": id, "user_reference": person}
        events = [
            {**shared, "id": f"{id}-{n}", "time": time.timestamp() + n * SECONDS_BETWEEN_TURNS, **each}
            for n, each in enumerate(turns)
        ]
        return Talk(id, subject, events, mark)

    def _mark(self, subject: Subject, time: datetime) -> str:
        is_outdated = subject.is_wrong_after and time > self.edited_at[subject.is_wrong_after]
        return "wrong" if subject.is_wrong or is_outdated else "right"
