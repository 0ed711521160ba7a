"""The pretended time: the real clock plus an offset, which every process of the installation reads from one file."""

import math
import mmap
import os
from datetime import UTC, datetime, time, timedelta
from pathlib import Path


def next_monday():
    """Time only moves forward, so that no note is dated in the future and no cookie has expired."""
    today = datetime.now(UTC).date()
    return datetime.combine(today + timedelta(7 - today.weekday()), time(), UTC)


class Clock:
    def __init__(self, file, start):
        self.file, self.start = file, start
        file.write_bytes(bytes(8))
        with file.open("r+b") as opened:
            self._ahead = memoryview(mmap.mmap(opened.fileno(), 0)).cast("q")

    @property
    def environment(self):
        here = Path(__file__).resolve().parent
        path = os.pathsep.join([str(here / "outside"), str(here.parents[1])])
        return {"REHEARSAL_CLOCK": str(self.file), "PYTHONPATH": path}

    @property
    def now(self):
        return datetime.now(UTC) + timedelta(seconds=self._ahead[0])

    @property
    def day(self):
        """The first is day 1."""
        return (self.now - self.start).days + 1

    def at(self, day, hour):
        return self.start + timedelta(days=day - 1, hours=hour)

    def skip(self, seconds):
        self._ahead[0] += max(0, math.ceil(seconds))

    def move_to(self, day, hour):
        self.skip((self.at(day, hour) - self.now).total_seconds())
