"""Runs a correction on a LangGraph Server.

A client can't choose a run's id there, but can choose a thread's. So the thread is named after the correction, and a
run is started only on a thread that has none: that keeps it to one, wherever a worker died.
"""

import json
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from feedback.reviews.models import Pipeline, PipelineRun
from feedback.reviews.runners.base import Ending, Stop, ending_with, failure, is_worker_stopping, paused_at, timed_out
from kebivo.core.outgoing.addresses import is_web_address
from kebivo.core.outgoing.http import OutgoingError, ReplyTooLarge, send_request
from kebivo.lib.errors import Refusal

TRIES_TO_START = 4
TRIES_TO_READ = 6
LONGEST_PAUSE = 5
MAX_STATE_MIB = 32
"""A thread comes with its whole state, which may be far larger than what its gate shows."""


def check(pipeline: Pipeline) -> None:
    if not (is_web_address(pipeline.url) and pipeline.assistant):
        raise Refusal("A LangGraph Server runner needs an assistant, and a url that starts with https:// or http://.")


def follow(run: PipelineRun, *, was_started: bool, is_wanted: Callable[[], bool]) -> Ending | None:
    thread, misses, pause = _Thread(run), 0, 0.2
    while not is_worker_stopping():
        try:
            if not is_wanted():
                thread.cancel()
                return None
            ending = thread.look()
        except Refusal as refusal:
            ending = failure(str(refusal))
        except (KeyError, IndexError, TypeError, AttributeError):
            ending = failure("The server's reply is not a LangGraph Server's.")
        except ReplyTooLarge:
            ending = failure(f"The correction's state is over {MAX_STATE_MIB} MiB, which is more than Kebivo reads.")
        except OutgoingError as error:
            # Once the run may exist, a server that is away for a while is waited for.
            misses += 1
            ending = None
            if misses >= TRIES_TO_START and not (thread.remote_id or was_started):
                ending = failure(f"The LangGraph Server could not be used. {error}")
        if not ending and (ending := timed_out(run)):
            thread.cancel()
        if ending:
            return ending._replace(has_run=bool(thread.remote_id))
        time.sleep(pause := min(pause * 1.5, LONGEST_PAUSE))
    return None


class _Thread:
    def __init__(self, run: PipelineRun) -> None:
        self.run, self.path, self.remote_id = run, f"/threads/{run.thread_id}", ""
        self.state_misses = 0

    def call(self, method: str, path: str, data: Any = None) -> Any:
        pipeline = self.run.pipeline
        headers = {"x-api-key": pipeline.api_key} if pipeline.api_key else {}
        url, body = pipeline.url.rstrip("/") + path, data and json.dumps(data).encode()
        reply = send_request(method, url, headers=headers, body=body, max_bytes=MAX_STATE_MIB * 1024 * 1024)
        if reply.status in (408, 409, 429) or reply.status >= 500:
            raise OutgoingError(reply.summary)
        if not reply.ok:
            raise Refusal(
                f"The LangGraph Server refused the correction. {reply.summary} "
                f"{reply.body[:300].decode(errors='replace')}"
            )
        return reply.json() if reply.body else None

    def look(self) -> Ending | None:
        if not self.remote_id:
            self.remote_id = self._find_or_start()
        status = self.call("GET", f"{self.path}/runs/{self.remote_id}")["status"]
        if status in ("pending", "running"):
            return None
        # A run that is paused for a person says "success"; only its thread tells.
        thread = self.call("GET", self.path)
        if thread["status"] == "busy":
            return None
        if thread["status"] == "interrupted":
            return paused_at(self._stops(thread), state=thread.get("values"), nodes=self._nodes())
        if status == "success":
            return ending_with(thread.get("values"), is_paused=False)
        error = thread.get("error")
        cause = (
            f"{error.get('error')}: {error.get('message')}" if isinstance(error, dict) else f"its status is {status}"
        )
        return failure(f"The correction run failed: {cause}")

    def _stops(self, thread: dict[str, Any]) -> list[Stop]:
        """The thread has its interrupts by task, and only its state names the tasks' nodes."""
        try:
            names = {task["id"]: task["name"] for task in self.call("GET", f"{self.path}/state")["tasks"]}
        except (Refusal, KeyError):  # the key may not be allowed to read it
            names = {}
        except OutgoingError as error:
            self.state_misses += 1
            if self.state_misses < TRIES_TO_READ:
                raise
            raise Refusal(f"The correction has paused, but its state could not be read. {error}") from error
        interrupts = [
            Stop(names.get(task_id, ""), each.get("id") or "", each.get("value"))
            for task_id, group in (thread.get("interrupts") or {}).items()
            for each in group
        ]
        return interrupts or [Stop(name, task_id, None, is_breakpoint=True) for task_id, name in names.items()]

    def _nodes(self) -> list[str]:
        """Empty if the server can't draw the graph. A person then looks at what the names leave open."""
        try:
            graph = self.call("GET", f"/assistants/{quote(self.run.pipeline.assistant, safe='')}/graph")
            return [str(node["id"]) for node in graph["nodes"]]
        except (Refusal, OutgoingError, KeyError, TypeError):
            return []

    def _find_or_start(self) -> str:
        self.call("POST", "/threads", {"thread_id": self.run.thread_id, "if_exists": "do_nothing"})
        if runs := self.call("GET", f"{self.path}/runs"):
            return str(runs[-1]["run_id"])
        body = {"assistant_id": self.run.pipeline.assistant, "input": self.run.input, "config": self.run.config}
        return str(self.call("POST", f"{self.path}/runs", {**body, "multitask_strategy": "reject"})["run_id"])

    def cancel(self) -> None:
        with suppress(OutgoingError, Refusal):
            if self.remote_id:
                self.call("POST", f"{self.path}/runs/{self.remote_id}/cancel")
