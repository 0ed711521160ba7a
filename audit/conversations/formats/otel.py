from typing import Any

import orjson

from audit.conversations.formats.base import Format, Record
from audit.conversations.recorder import Origin, Recorder
from audit.conversations.turns import ROLES, first_text, seconds, text_in

OPEN_TRACES = 1_000
LONGEST_RESULT = 20_000
"""Of a tool, since the spans of all open traces are held in memory."""


def _value(wrapped: Any) -> Any:
    if "arrayValue" in wrapped:
        return [_value(each) for each in wrapped["arrayValue"].get("values", ())]
    if "kvlistValue" in wrapped:
        return _attributes(wrapped["kvlistValue"].get("values", ()))
    return next(iter(wrapped.values()), None)


def _attributes(pairs: Any) -> Record:
    return {pair["key"]: _value(pair.get("value") or {}) for pair in pairs}


def _texts(messages: Any, role: str) -> list[str]:
    messages = orjson.loads(messages) if isinstance(messages, str) else messages or []
    return [
        text_in(each.get("parts") or each.get("content"), ("text",))
        for each in messages
        if ROLES.get(str(each.get("role", role)).lower(), "assistant") == role
    ]


class OpenTelemetry(Format):
    """Spans come in any order and often only a parent names the agent, so a trace is held until it is likely whole."""

    title = "OpenTelemetry GenAI"

    def __init__(self, recorder: Recorder) -> None:
        super().__init__(recorder)
        self.traces: dict[str, dict[str, Record]] = {}
        self.has_model_calls = self.has_messages = False

    def recognises(self, record: Record) -> bool:
        return "resourceSpans" in record or "scopeSpans" in record

    def read(self, record: Record) -> None:
        for resource in record.get("resourceSpans", [record]):
            for span in (span for scope in resource.get("scopeSpans", ()) for span in scope.get("spans", ())):
                self.traces.setdefault(span["traceId"], {})[span["spanId"]] = self._essence(span)
        while len(self.traces) > OPEN_TRACES:
            self._record(*next(iter(self.traces.items())))

    def _essence(self, span: Record) -> Record:
        given, status = _attributes(span.get("attributes", ())), span.get("status") or {}
        operation = given.get("gen_ai.operation.name")
        self.has_model_calls |= operation in ("chat", "invoke_agent", "generate_content", "text_completion")
        self.has_messages |= "gen_ai.output.messages" in given
        result = [given.get("error.type"), status.get("message"), given.get("gen_ai.tool.call.result")]
        return {
            "parent": span.get("parentSpanId"),
            "time": seconds(span.get("endTimeUnixNano") or span.get("startTimeUnixNano"), self.recorder.zone),
            "agent": first_text(given, "gen_ai.agent.name"),
            "session": first_text(given, "gen_ai.conversation.id"),
            "asked": _texts(given.get("gen_ai.input.messages"), "user")[-3:],
            "replies": _texts(given.get("gen_ai.output.messages"), "assistant"),
            "tool": first_text(given, "gen_ai.tool.name") if operation == "execute_tool" else "",
            "arguments": given.get("gen_ai.tool.call.arguments"),
            "result": " ".join(str(part) for part in result if part)[:LONGEST_RESULT],
            "is_error": "error.type" in given or status.get("code") in (2, "STATUS_CODE_ERROR") or None,
        }

    def _record(self, trace_id: str, spans: dict[str, Record]) -> None:
        recorder, said = self.recorder, set[str]()
        del self.traces[trace_id]
        for span_id, span in sorted(spans.items(), key=lambda pair: pair[1]["time"] or 0):
            agent, session = (_inherited(name, span, spans) for name in ("agent", "session"))
            origin = Origin(agent or recorder.default.agent, span["time"] or recorder.default.time, session or trace_id)
            for place, text in enumerate(span["asked"]):
                recorder.user_said(origin, text, starts_conversation=place == 0)
            for text in span["replies"]:
                if text not in said:  # an agent's span repeats its child's reply
                    said.add(text)
                    recorder.replied(origin, text, occasion=trace_id)
                    if text.strip():
                        recorder.turns[-1].id = span_id
            if span["tool"]:
                recorder.called(origin, span_id, span["tool"], span["arguments"])
                recorder.returned(origin, span_id, span["result"], is_error=span["is_error"])

    def finish(self) -> None:
        for trace_id, spans in list(self.traces.items()):
            self._record(trace_id, spans)
        if self.has_model_calls and not self.has_messages:
            self.recorder.remark = (
                "Its spans hold no messages. Turn on the capture of message content, which is off by default."
            )


def _inherited(name: str, span: Record, spans: dict[str, Record]) -> str:
    """From the nearest ancestor that has it, else from any span of the trace."""
    for _ in spans:  # no more steps than there are spans, in case parents form a loop
        if span[name] or span["parent"] not in spans:
            break
        span = spans[span["parent"]]
    return str(span[name] or next((other[name] for other in spans.values() if other[name]), ""))
