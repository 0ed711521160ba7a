import json
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, Protocol

from django.utils import timezone

from feedback.reviews.gates import Pause
from feedback.reviews.models import Pipeline, PipelineRun
from kebivo.core.jobs import pool
from kebivo.lib.text import one_line

MAX_OUTPUT_BYTES = 1024 * 1024


class Ending(NamedTuple):
    status: str
    output: dict[str, Any] | None = None
    error: str = ""
    pauses: Sequence[Pause] = ()
    state: dict[str, Any] | None = None
    """Of a paused run, the graph's state."""
    nodes: Sequence[str] = ()
    has_run: bool = True
    """False if the graph was never reached."""


class Stop(NamedTuple):
    """A pause as LangGraph tells of it."""

    node: str
    id: str
    value: Any
    is_breakpoint: bool = False


class Runner(Protocol):
    def check(self, pipeline: Pipeline) -> None:
        """Raises Refusal if the pipeline lacks what this runner needs."""

    def follow(self, run: PipelineRun, *, was_started: bool, is_wanted: Callable[[], bool]) -> Ending | None:
        """Start the run unless it exists, and wait for its end. None leaves it for another worker."""


def failure(cause: str, *, has_run: bool = True) -> Ending:
    error = one_line(cause.replace("\0", ""), 1000).encode(errors="replace").decode()
    return Ending(PipelineRun.Status.FAILED, error=error, has_run=has_run)


def timed_out(run: PipelineRun) -> Ending | None:
    is_late = run.due_at is not None and timezone.now() > run.due_at
    return failure(f"The correction timed out after {run.pipeline.timeout:,} seconds.") if is_late else None


def is_worker_stopping() -> bool:
    return pool.is_stopping()


def ending_with(value: Any, *, is_paused: bool) -> Ending:
    """From a finished run's state, or the value of an interrupt of which no more is known."""
    if is_paused:
        return paused_at([Stop("", "", value)], state=None, nodes=())
    if output := _storable(value):
        return Ending(PipelineRun.Status.SUCCEEDED, output)
    return failure("The correction finished with no output.")


def paused_at(stops: Sequence[Stop], *, state: Any, nodes: Iterable[str]) -> Ending:
    pauses = [Pause(stop.node, stop.id, _storable(stop.value), stop.is_breakpoint) for stop in stops]
    own_nodes = [node for node in nodes if node not in ("__start__", "__end__")]
    return Ending(PipelineRun.Status.INTERRUPTED, pauses=pauses, state=_storable(state), nodes=own_nodes)


def is_too_large(output: dict[str, Any] | None) -> bool:
    return len(json.dumps(output, ensure_ascii=False)) > MAX_OUTPUT_BYTES


def _storable(value: Any) -> dict[str, Any] | None:
    """As an object that both databases take, or None if it is empty."""
    if not isinstance(value, dict):
        value = {} if value in (None, "", []) else {"value": value}
    shown = {key: inner for key, inner in value.items() if key not in ("_feedback_correction", "__interrupt__")}
    text = json.dumps(shown, ensure_ascii=False, skipkeys=True, default=_plain)
    without_nul = re.sub(r"(?<!\\)((?:\\\\)*)\\u0000", r"\1", text).encode(errors="replace")
    return json.loads(without_nul, parse_constant=str) or None


def _plain(value: Any) -> Any:
    return value.model_dump() if hasattr(value, "model_dump") else str(value)
