"""One module for each place where a correction can run, with `check(pipeline)` and `follow(run, …)`."""

from feedback.reviews.runners import local, server
from feedback.reviews.runners.base import Runner

RUNNERS: dict[str, Runner] = {"langgraph": server, "local": local}
