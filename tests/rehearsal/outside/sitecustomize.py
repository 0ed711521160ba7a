"""Puts a Python process on the rehearsal's clock. Only the rehearsal's own children have this folder on their path."""

import mmap
import os
import time
from pathlib import Path

import time_machine

with Path(os.environ["REHEARSAL_CLOCK"]).open("rb") as file:
    seconds_ahead = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)).cast("q")
real_monotonic, real_sleep = time.monotonic, time.sleep


def time_ns():
    return time_machine.escape_hatch.time.time_ns() + seconds_ahead[0] * 10**9


def monotonic():
    return real_monotonic() + seconds_ahead[0]


def sleep(seconds):
    """Ends early when the clock jumps past its end."""
    end = monotonic() + seconds
    while (left := end - monotonic()) > 0:
        real_sleep(min(left, 0.1))


# Every patched clock asks the traveller. Moving it from a thread instead would lag, and wouldn't survive a fork.
time_machine.travel(0).start().time_ns = time_ns
time.monotonic, time.sleep = monotonic, sleep
