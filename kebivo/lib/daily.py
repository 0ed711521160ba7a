"""Something that happens once on each local day, at a set local time."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo

DAY = timedelta(days=1)


@dataclass(frozen=True)
class Daily:
    at: time
    zone: tzinfo

    def moment(self, day: date) -> datetime:
        """A time that the clocks repeat is its first passing, and one that they skip comes as much later."""
        # In UTC, because Python compares two times of one zone by their faces.
        return datetime.combine(day, self.at, self.zone).astimezone(UTC)

    def today(self, now: datetime) -> date:
        return now.astimezone(self.zone).date()

    def latest_day(self, now: datetime) -> date:
        """The last day whose moment has come."""
        day = self.today(now) + DAY  # where the clocks go back over midnight, tomorrow has already begun once
        while self.moment(day) > now:
            day -= DAY
        return day

    def is_credible(self, done: date | None, now: datetime) -> bool:
        """Tomorrow may have been done in another zone. A later day was done by a clock that was wrong."""
        return done is not None and done <= self.today(now) + DAY

    def due_day(self, *, done: date | None, now: datetime) -> date | None:
        """Of the days missed since `done`, only the last. With nothing done yet, no day before today."""
        day = self.latest_day(now)
        if done is None or not self.is_credible(done, now):
            done = self.today(now) - DAY
        return day if day > done else None
