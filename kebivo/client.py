"""A client for pipelines. It needs neither Django nor its settings."""

import json
import os
import uuid
from collections.abc import Mapping
from typing import Any, TypedDict, cast
from urllib.parse import quote

import requests
from requests.adapters import HTTPAdapter, Retry

Json = Mapping[str, Any]


class CorrectionContext(TypedDict):
    rejection_reason: str
    rejected_output: dict[str, Any]
    producing_node_id: str
    is_correction_run: bool


class Record(TypedDict):
    """The fields of a rejection that a pipeline acts on. The reply has more."""

    id: str
    feedback_status: str
    reject_target: str | None
    corrected_output: dict[str, Any] | None
    correction_accepted: bool
    correction_thread_id: str | None
    correction_pause_id: str | None
    gate_id: str


class EvalResult(TypedDict):
    name: str
    passed: bool | None
    detail: str


class Evaluation(TypedDict):
    passed: bool
    results: list[EvalResult]


class KebivoError(Exception):
    def __init__(self, code: str, message: str, status: int | None = None) -> None:
        super().__init__(f"{code}: {message}")
        self.code, self.status = code, status


def correction_context(config: Json | None = None, state: Json | None = None) -> CorrectionContext | None:
    """Why an earlier output was rejected, if this run is its correction. The state has it only if its schema does."""
    found = ((config or {}).get("configurable") or {}).get("feedback_correction") or (state or {}).get(
        "_feedback_correction"
    )
    return cast(CorrectionContext | None, found or None)


def _may_be_the_gate(task: Any, record: Record, graph: Any) -> bool:
    """A correction that ended under 0.8.0 doesn't say where it paused, so the gate's name has to do."""
    if record.get("correction_pause_id") or task.name == record["gate_id"]:
        return True
    return record["gate_id"] not in graph.get_graph().nodes


def _as_stored(value: Any) -> Any:
    """An interrupt's value as Kebivo keeps it: JSON, under "value" if it is no object, and None if it is empty."""
    if not isinstance(value, dict):
        value = {} if value in (None, "", []) else {"value": value}
    shown = {key: inner for key, inner in value.items() if key != "_feedback_correction"}
    text = json.dumps(shown, skipkeys=True, default=lambda other: getattr(other, "model_dump", other.__str__)())
    return json.loads(text, parse_constant=str) or None


class Kebivo:
    """The address and token default to KEBIVO_URL and KEBIVO_TOKEN. Calls are retried, and never stored twice."""

    def __init__(self, pipeline: str, *, url: str | None = None, token: str | None = None, timeout: float = 90) -> None:
        self.pipeline, self.timeout = pipeline, timeout
        self.url = (url or os.environ.get("KEBIVO_URL") or "http://127.0.0.1:8000").rstrip("/")
        self._token, self._session = token, requests.Session()
        retries = Retry(
            total=4, backoff_factor=0.5, status_forcelist=[429, 502, 503], allowed_methods=None, raise_on_status=False
        )
        self._session.mount(self.url, HTTPAdapter(max_retries=retries))

    def record_run(
        self,
        input: Json,
        output: Json | None = None,
        *,
        run_id: str | None = None,
        thread_id: str | None = None,
        config: Json | None = None,
    ) -> str:
        """Returns the run's id. A correction starts from this `input` and `config`, so they must be plain JSON."""
        body = {
            "pipeline": self.pipeline,
            "id": run_id,
            "input": input,
            "output": output,
            "thread_id": thread_id,
            "config": config,
        }
        return str(self._call("POST", "runs", body)["id"])

    def reject(
        self,
        run_id: str,
        *,
        gate: str,
        node: str,
        reason: str,
        output: Json | None = None,
        by: str | None = None,
        handler: str | None = None,
    ) -> Record:
        """`node` made the output, which defaults to the run's."""
        body = {"gate_id": gate, "producing_node_id": node, "rejection_reason": reason, "rejected_output": output}
        body |= {"rejected_by": by, "feedback_handler_type": handler}
        return cast(Record, self._call("POST", f"runs/{quote(run_id, safe='')}/feedback", body))

    def evaluate(self, output: Json, *, node: str | None = None) -> Evaluation:
        path = f"pipelines/{quote(self.pipeline, safe='')}/evaluate"
        return cast(Evaluation, self._call("POST", path, {"output": output, "node_id": node}))

    def record(self, record_id: str) -> Record:
        """Needs the scope `reviews:read`."""
        return cast(Record, self._call("GET", f"feedback/{quote(record_id, safe='')}"))

    def resume(self, record_id: str, graph: Any, value: Any = True) -> Any:
        """Answer the gate at which an accepted correction waits, and return the state that the graph reaches.

        `graph` is a `RemoteGraph`, or a compiled graph on the worker's checkpointer. Needs `reviews:read`.
        No other gate is answered, whether it waits beside this one or after it, so calling this again does nothing.
        """
        from langgraph.types import Command

        record = self.record(record_id)
        if not record["correction_accepted"]:
            raise KebivoError(
                "not_accepted", f"This record is {record['feedback_status']}, with no accepted correction."
            )
        config = {"configurable": {"thread_id": record["correction_thread_id"]}}
        state = graph.get_state(config)
        if not state.values:
            raise KebivoError(
                "no_thread", "This graph doesn't have the correction's thread. Its checkpointer must be the runner's."
            )
        # A task that was answered beside one that still waits keeps its interrupt, and has a result.
        tasks = [task for task in state.tasks if task.result is None and _may_be_the_gate(task, record, graph)]
        pause_id, accepted = record.get("correction_pause_id"), record["corrected_output"]
        if not any(task.interrupts for task in state.tasks):  # a breakpoint, which shows no output
            is_at_the_gate = any(pause_id in (None, task.id) for task in tasks)
            return graph.invoke(None, config) if is_at_the_gate and not accepted else state.values
        reviewed = [
            interrupt.id
            for task in tasks
            for interrupt in task.interrupts
            if pause_id in (None, interrupt.id) and _as_stored(interrupt.value) == accepted
        ]
        if len(reviewed) != 1:
            return state.values
        return graph.invoke(Command(resume={reviewed[0]: value}), config)

    def _call(self, method: str, path: str, body: Json | None = None) -> Any:
        headers = {
            "Authorization": f"Bearer {self._token or os.environ.get('KEBIVO_TOKEN', '')}",
            "Idempotency-Key": str(uuid.uuid4()),
        }
        try:
            reply = self._session.request(
                method, f"{self.url}/api/v1/{path}", json=body, headers=headers, timeout=self.timeout
            )
            content = reply.json()
        except requests.RequestException as error:
            raise KebivoError("unreachable", f"No reply from Kebivo at {self.url}: {error}") from error
        if reply.ok:
            return content
        refusal = content.get("error", {})
        fields = "".join(
            f" {each['field']}: {each['message']}" for each in refusal.get("details", {}).get("fields", ())
        )
        raise KebivoError(
            refusal.get("code", "error"), refusal.get("message", reply.reason) + fields, reply.status_code
        )
