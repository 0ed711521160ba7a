"""Runs a correction in the worker, on a graph that ops have listed in KEBIVO_GRAPHS.

A graph runs asynchronously, as on a LangGraph Server, since any part of it may have no other way to run. The
exception is one whose checkpointer can only be used synchronously.
"""

import asyncio
import inspect
import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager, AbstractContextManager, AsyncExitStack
from pkgutil import resolve_name
from typing import Any

from django.conf import settings

from feedback.reviews.models import Pipeline, PipelineRun
from feedback.reviews.runners.base import Ending, Stop, ending_with, failure, is_worker_stopping, paused_at, timed_out
from kebivo.lib.errors import Refusal

MODES = ["values", "updates", "tasks"]
logger = logging.getLogger(__name__)


def check(pipeline: Pipeline) -> None:
    if not pipeline.graph:
        raise Refusal("A local runner needs its graph: a name from KEBIVO_GRAPHS.")


def follow(run: PipelineRun, *, was_started: bool, is_wanted: Callable[[], bool]) -> Ending | None:
    if run.pipeline.graph not in settings.GRAPHS:
        return failure(f"The worker has no graph called {run.pipeline.graph} in KEBIVO_GRAPHS.", has_run=was_started)
    endings: list[Ending] = []
    # Python can't stop a thread, so one that overruns is left behind, and must not keep the process alive.
    thread = threading.Thread(target=lambda: endings.append(_guarded(run, was_started)), daemon=True)
    thread.start()
    while thread.is_alive() and not timed_out(run) and is_wanted() and not is_worker_stopping():
        thread.join(0.5)
    return endings[0] if endings else timed_out(run)


class _DaemonThreads(ThreadPoolExecutor):
    """For synchronous nodes. Python waits for the usual executor's threads when it exits, however long they hang."""

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()

        def work() -> None:
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(function(*args, **kwargs))
                except BaseException as error:
                    future.set_exception(error)

        threading.Thread(target=work, daemon=True).start()
        return future


def _guarded(run: PipelineRun, was_started: bool) -> Ending:
    config = {**run.config, "configurable": {**run.config["configurable"], "thread_id": run.thread_id}}
    has_run = was_started
    try:
        made = _made(resolve_name(settings.GRAPHS[run.pipeline.graph]), config)
        has_run = True
        return asyncio.run(_run(made, None if was_started else run.input, config))
    except BaseException as error:
        logger.warning("The graph %s failed with %s.", run.pipeline.graph, type(error).__name__)
        return failure(f"The correction run failed: {type(error).__name__}: {error}", has_run=has_run)


def _made(listed: Any, config: dict[str, Any]) -> Any:
    """Ops may list a compiled graph, its builder, or a function that makes either and may take the config."""
    if hasattr(listed, "stream") or hasattr(listed, "compile"):
        return listed
    parameters = inspect.signature(listed).parameters
    if "config" in parameters:
        return listed(config=config)
    first = next(iter(parameters.values()), None)
    if first and first.default is first.empty and first.kind not in (first.VAR_POSITIONAL, first.VAR_KEYWORD):
        return listed(config)
    return listed()


async def _run(made: Any, given: dict[str, Any] | None, config: dict[str, Any]) -> Ending:
    """With nothing given, it takes up a run whose worker died."""
    asyncio.get_running_loop().set_default_executor(_DaemonThreads())
    async with AsyncExitStack() as stack:
        if inspect.isawaitable(made):
            made = await made
        if isinstance(made, AbstractAsyncContextManager):
            made = await stack.enter_async_context(made)
        elif isinstance(made, AbstractContextManager):
            made = stack.enter_context(made)
        compiled = made if hasattr(made, "stream") else made.compile()
        graph = _Graph(compiled, config, is_async=await _can_be_async(compiled.checkpointer, config))
        if given is None and (ending := await graph.ending_so_far()):
            return ending
        return await graph.run(given)


async def _can_be_async(checkpointer: Any, config: dict[str, Any]) -> bool:
    try:
        if checkpointer:
            await checkpointer.aget_tuple(config)
    except NotImplementedError:
        return False
    return True


class _Graph:
    def __init__(self, compiled: Any, config: dict[str, Any], *, is_async: bool) -> None:
        self.compiled, self.config, self.is_async = compiled, config, is_async

    async def saved(self) -> Any:
        if not self.compiled.checkpointer:
            return None
        if self.is_async:
            return await self.compiled.aget_state(self.config)
        return await asyncio.to_thread(self.compiled.get_state, self.config)

    async def ending_so_far(self) -> Ending | None:
        """None if it stopped on its way, and can go on from its checkpoint."""
        saved = await self.saved()
        if not (saved and saved.created_at):
            return failure(
                "The worker stopped during the correction. The graph kept no checkpoint, so it was not run twice."
            )
        if not (saved.next or saved.interrupts):
            return ending_with(saved.values, is_paused=False)
        # Going on from a breakpoint would pass it, and a checkpoint doesn't say whether it is one.
        before = self.compiled.interrupt_before_nodes
        may_be_breakpoint = before == "*" or set(before) & set(saved.next) or self.compiled.interrupt_after_nodes
        if not (saved.interrupts or may_be_breakpoint):
            return None
        stops = [Stop(task.name, each.id, each.value) for task in saved.tasks for each in task.interrupts]
        return paused_at(stops or _breakpoints(saved), state=saved.values, nodes=self.compiled.nodes)

    async def run(self, given: dict[str, Any] | None) -> Ending:
        if self.is_async:
            steps = [step async for step in self.compiled.astream(given, self.config, stream_mode=MODES)]
        else:
            steps = await asyncio.to_thread(list, self.compiled.stream(given, self.config, stream_mode=MODES))
        state, is_paused = None, False
        values: dict[str, Any] = {}  # both by the interrupt's id
        nodes: dict[str, str] = {}
        for mode, step in steps:
            if mode == "values":
                state = step
            elif mode == "tasks":
                nodes |= {each["id"]: step["name"] for each in step.get("interrupts", ())}
            elif "__interrupt__" in step:
                is_paused = True
                values |= {each.id: each.value for each in step["__interrupt__"]}
        if not is_paused:
            return ending_with(state, is_paused=False)
        stops = [Stop(nodes.get(id, ""), id, value) for id, value in values.items()]
        return paused_at(stops or _breakpoints(await self.saved()), state=state, nodes=self.compiled.nodes)


def _breakpoints(saved: Any) -> list[Stop]:
    return [Stop(task.name, task.id, None, is_breakpoint=True) for task in saved.tasks] if saved else []
