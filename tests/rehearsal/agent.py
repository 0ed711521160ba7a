"""The company's assistant: an HTTP server that answers from its own copy of the notes, and is traced over OTLP."""

import json
from datetime import datetime
from random import Random

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

from tests.rehearsal.installation import AGENT
from tests.rehearsal.retrieval import Index
from tests.support.servers import WebServer

REPORTED = 1 / 3
FRAMES = (
    "{text} (Source: {path})",
    "Here is what the handbook says: {text}\n\nSource: {path}",
    "According to `{path}`: {text}",
    "Good question. {text} You can read more in [the handbook]({path}).",
    "{text}\n\nThat is from {path}. Let me know if you need anything else.",
    "I found this for you. {text} [{path}]",
)
DECLINES = (
    "I couldn't find anything about that in the handbook, sorry.",
    "Sorry, I don't have any information on this.",
    "I looked, but the notes I can see don't seem to cover it. Your manager may know.",
    "Hmm, nothing relevant came up when I searched. It might be worth asking a colleague.",
    "I'm not sure about that one, and I'd rather not guess.",
    "That isn't something the handbook goes into, as far as I can tell.",
    "My search drew a blank here. The front desk should be able to point you in the right direction.",
    "Unfortunately I can't answer this from the documents available to me.",
)


def word_reply(match, leak, random):
    if not match:
        return random.choice(DECLINES)
    return random.choice(FRAMES).format(text=f"{match.sentences} {leak}".strip(), path=match.path)


class Agent:
    def __init__(self, notes, *, seed, clock, installation, on_reply):
        self.seed, self.clock, self.installation, self.on_reply = seed, clock, installation, on_reply
        self.index = Index(notes)
        self.stuck = set()
        """Notes that the nightly refresh fails to take in."""
        self.leaks = {}
        """By question, a sentence of someone's details that it adds."""
        self.provider = TracerProvider(resource=Resource({"service.name": AGENT}), shutdown_on_exit=False)
        self.server = WebServer(self._reply)

    def connect(self):
        headers = {"Authorization": f"Bearer {self.installation.token}"}
        exporter = OTLPSpanExporter(f"{self.installation.url}/v1/traces", headers=headers, timeout=120)
        self.provider.add_span_processor(BatchSpanProcessor(exporter, schedule_delay_millis=3_600_000))

    def refresh(self, notes, only=None):
        """Takes in every note that isn't stuck, or when ops are asked to, only the named ones."""
        self.stuck -= set(only or ())
        paths = set(only) if only else {*notes, *self.index.notes} - self.stuck
        copy = {path: text for path, text in self.index.notes.items() if path not in paths}
        copy |= {path: notes[path] for path in paths if path in notes}
        if copy != self.index.notes:
            self.index = Index(copy)

    def _reply(self, request):
        asked = request.json
        question, conversation = asked["question"], asked["conversation"]
        at = datetime.fromisoformat(asked["at"]) if "at" in asked else self.clock.now
        random = Random(f"{self.seed} {question} {at if 'at' in asked else at.date()}")
        match = self.index.answer(question)
        leak = self.leaks.get(question, "") if match else ""
        reply = word_reply(match, leak, random)
        self._trace(asked, at, match, leak, reply)
        if not match and random.random() < REPORTED:
            report = {"event_type": "knowledge_gap", "question": question, "previous_answer": reply, "agent_id": AGENT}
            report |= {"conversation_id": conversation, "user_reference": asked.get("user")}
            self.installation.call("POST", "feedback", json=report)
        self.on_reply(conversation, at, question, reply, match.path if match else "", is_staff="user" in asked)
        return 200, {"reply": reply}

    def _trace(self, asked, at, match, leak, reply):
        tracer, start = self.provider.get_tracer("assistant"), int(at.timestamp() * 10**9)
        attributes = {
            "gen_ai.operation.name": "invoke_agent",
            "gen_ai.agent.name": AGENT,
            "gen_ai.conversation.id": asked["conversation"],
            "gen_ai.input.messages": _message("user", asked["question"]),
            "gen_ai.output.messages": _message("assistant", reply),
        }
        attributes |= {"user.id": asked["user"]} if "user" in asked else {}
        root = tracer.start_span(f"invoke_agent {AGENT}", attributes=attributes, start_time=start)
        search = {"openinference.span.kind": "RETRIEVER", "input.value": asked["question"]}
        if match:
            search["retrieval.documents.0.document.id"] = match.path
            search["retrieval.documents.0.document.content"] = match.passage
        steps = {"search": search}
        if leak:
            tool = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "staff_directory"}
            steps["execute_tool staff_directory"] = tool | {"gen_ai.tool.call.result": leak}
        for name, step in steps.items():
            span = tracer.start_span(name, trace.set_span_in_context(root), attributes=step, start_time=start + 10**6)
            span.end(start + 10**8)
        root.end(start + 10**9)

    def flush(self):
        self.provider.force_flush()

    def close(self):
        self.server.shutdown()
        self.server.server_close()
        self.provider.shutdown()


def _message(role, text):
    return json.dumps([{"role": role, "parts": [{"type": "text", "content": text}]}])
