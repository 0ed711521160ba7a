import json
import re
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from django.utils import timezone

from feedback.reviews.models import Pipeline, PipelineRun
from kebivo.core.jobs import pool
from kebivo.lib.text import one_line

MAX_OUTPUT_BYTES = 1024 * 1024


class Ending(NamedTuple):
    status: str
    output: dict[str, Any] | None = None
    error: str = ""


class Runner(Protocol):
    def check(self, pipeline: Pipeline) -> None:
        """Raises Refusal if the pipeline lacks what this runner needs."""

    def follow(self, run: PipelineRun, *, was_started: bool, is_wanted: Callable[[], bool]) -> Ending | None:
        """Start the run unless it exists, and wait for its end. None leaves it for another worker."""


def failure(cause: str) -> Ending:
    return Ending(
        PipelineRun.Status.FAILED, error=one_line(cause.replace("\0", ""), 1000).encode(errors="replace").decode()
    )


def timed_out(run: PipelineRun) -> Ending | None:
    is_late = run.due_at is not None and timezone.now() > run.due_at
    return failure(f"The correction timed out after {run.pipeline.timeout:,} seconds.") if is_late else None


def is_worker_stopping() -> bool:
    return pool.is_stopping()


def ending_with(value: Any, *, is_paused: bool) -> Ending:
    """From an interrupt's value, or a finished run's state."""
    if not isinstance(value, dict):
        value = {} if value in (None, "", []) else {"value": value}
    shown = {key: inner for key, inner in value.items() if key not in ("_feedback_correction", "__interrupt__")}
    text = json.dumps(shown, ensure_ascii=False, default=lambda other: getattr(other, "model_dump", other.__str__)())
    if len(text) > MAX_OUTPUT_BYTES:
        return failure("The correction's output is over 1 MiB.")
    storable = re.sub(r"(?<!\\)((?:\\\\)*)\\u0000", r"\1", text).encode(errors="replace")
    output = json.loads(storable, parse_constant=str) or None
    if not (output or is_paused):
        return failure("The correction finished with no output.")
    return Ending(PipelineRun.Status.INTERRUPTED if is_paused else PipelineRun.Status.SUCCEEDED, output)
