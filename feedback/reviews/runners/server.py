"""Runs a correction on a LangGraph Server.

A client can't choose a run's id there, but can choose a thread's. So the thread is named after the correction, and a
run is started only on a thread that has none: that keeps it to one, wherever a worker died.
"""

import json
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from feedback.reviews.models import Pipeline, PipelineRun
from feedback.reviews.runners.base import Ending, ending_with, failure, is_worker_stopping, timed_out
from kebivo.core.outgoing.addresses import is_web_address
from kebivo.core.outgoing.http import OutgoingError, send_request
from kebivo.lib.errors import Refusal

TRIES_TO_START = 4
LONGEST_PAUSE = 5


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
            if ending := thread.look():
                return ending
        except Refusal as refusal:
            return failure(str(refusal))
        except (KeyError, IndexError, TypeError, AttributeError):
            return failure("The server's reply is not a LangGraph Server's.")
        except OutgoingError as error:
            # Once the run may exist, a server that is away for a while is waited for.
            misses += 1
            if misses >= TRIES_TO_START and not (thread.remote_id or was_started):
                return failure(f"The LangGraph Server could not be used. {error}")
        if late := timed_out(run):
            thread.cancel()
            return late
        time.sleep(pause := min(pause * 1.5, LONGEST_PAUSE))
    return None


class _Thread:
    def __init__(self, run: PipelineRun) -> None:
        self.run, self.path, self.remote_id = run, f"/threads/{run.thread_id}", ""

    def call(self, method: str, path: str, data: Any = None) -> Any:
        pipeline = self.run.pipeline
        headers = {"x-api-key": pipeline.api_key} if pipeline.api_key else {}
        reply = send_request(
            method, pipeline.url.rstrip("/") + path, headers=headers, body=data and json.dumps(data).encode()
        )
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
        if status == "success" or thread["status"] == "interrupted":
            asked = [each.get("value") for group in (thread.get("interrupts") or {}).values() for each in group]
            is_paused = thread["status"] == "interrupted"
            return ending_with(next(iter(asked), None) if is_paused else thread.get("values"), is_paused=is_paused)
        error = thread.get("error")
        cause = (
            f"{error.get('error')}: {error.get('message')}" if isinstance(error, dict) else f"its status is {status}"
        )
        return failure(f"The correction run failed: {cause}")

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
