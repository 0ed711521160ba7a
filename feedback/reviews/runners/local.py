"""Runs a correction in the worker, on a graph that ops have listed in KEBIVO_GRAPHS."""

import asyncio
import logging
import threading
from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

from django.conf import settings

from feedback.reviews.models import Pipeline, PipelineRun
from feedback.reviews.runners.base import Ending, ending_with, failure, is_worker_stopping, timed_out
from kebivo.lib.errors import Refusal

MODES = ["values", "updates"]
logger = logging.getLogger(__name__)


def check(pipeline: Pipeline) -> None:
    if not pipeline.graph:
        raise Refusal("A local runner needs its graph: a name from KEBIVO_GRAPHS.")


def follow(run: PipelineRun, *, was_started: bool, is_wanted: Callable[[], bool]) -> Ending | None:
    if run.pipeline.graph not in settings.GRAPHS:
        return failure(f"The worker has no graph called {run.pipeline.graph} in KEBIVO_GRAPHS.")
    endings: list[Ending] = []
    # Python can't stop a thread, so one that overruns is left behind, and must not keep the process alive.
    thread = threading.Thread(target=lambda: endings.append(_guarded(run, was_started)), daemon=True)
    thread.start()
    while thread.is_alive() and not timed_out(run) and is_wanted() and not is_worker_stopping():
        thread.join(0.5)
    return endings[0] if endings else timed_out(run)


def _guarded(run: PipelineRun, was_started: bool) -> Ending:
    try:
        return _run(run, was_started)
    except BaseException as error:
        logger.warning("The graph %s failed with %s.", run.pipeline.graph, type(error).__name__)
        return failure(f"The correction run failed: {type(error).__name__}: {error}")


def _compiled(listed: Any) -> Any:
    """Ops may list a compiled graph, its builder, or a function that makes one."""
    if hasattr(listed, "stream"):
        return listed
    return listed.compile() if hasattr(listed, "compile") else listed()


def _run(run: PipelineRun, was_started: bool) -> Ending:
    graph = _compiled(resolve_name(settings.GRAPHS[run.pipeline.graph]))
    config = {**run.config, "configurable": {**run.config["configurable"], "thread_id": run.thread_id}}
    if was_started:
        saved = graph.get_state(config) if graph.checkpointer else None
        if not (saved and saved.created_at):
            return failure(
                "The worker stopped during the correction. The graph kept no checkpoint, so it was not run twice."
            )
        if saved.interrupts or not saved.next:
            return ending_with(
                saved.interrupts[0].value if saved.interrupts else saved.values, is_paused=bool(saved.interrupts)
            )
    given = None if was_started else run.input
    is_async = any(getattr(node.bound, "func", True) is None for node in graph.nodes.values())
    steps = (
        asyncio.run(_collected(graph, given, config)) if is_async else graph.stream(given, config, stream_mode=MODES)
    )
    state, interrupts = None, None
    for mode, step in steps:
        if mode == "values":
            state = step
        elif "__interrupt__" in step:
            interrupts = step["__interrupt__"]
    if interrupts is not None:
        return ending_with(interrupts[0].value if interrupts else None, is_paused=True)
    return ending_with(state, is_paused=False)


async def _collected(graph: Any, given: Any, config: dict[str, Any]) -> list[Any]:
    return [step async for step in graph.astream(given, config, stream_mode=MODES)]
