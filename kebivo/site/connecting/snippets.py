"""The ways in which an agent may be built, and for each what its developer needs. A snippet explains itself."""

import json
import shlex
from collections.abc import Callable
from typing import NamedTuple

from django.conf import settings

from kebivo.api.mcp_config import mcp_client_config
from kebivo.core.models import Scope

ENVIRONMENT = """\
# Sends the agent's traces to Kebivo. Set these where it runs, and restart it.
# The traces must hold the messages' text, which some instrumentations leave out
# until OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT is set.
export OTEL_EXPORTER_OTLP_ENDPOINT={url}
export OTEL_EXPORTER_OTLP_HEADERS=Authorization=Bearer%20{secret}
export OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf
export OTEL_SERVICE_NAME={name}
"""
TRACING = """\
# Sends the agent's conversations to Kebivo. Run it once, when the agent starts. It needs:
#   pip install opentelemetry-sdk opentelemetry-exporter-otlp-proto-http {package}
{imports}
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

exporter = OTLPSpanExporter(
    {url},
    headers={{"Authorization": "Bearer {secret}"}},
)
provider = TracerProvider(resource=Resource({{"service.name": {name}}}))
provider.add_span_processor(BatchSpanProcessor(exporter))
{start}
"""
LANGGRAPH = {
    "package": "openinference-instrumentation-langchain",
    "imports": "from openinference.instrumentation.langchain import LangChainInstrumentor",
    "start": "LangChainInstrumentor().instrument(tracer_provider=provider)\n"
    "# A run's thread_id is its conversation, and user_id in its metadata is the user.",
}
OPENAI_AGENTS = {
    "package": "openinference-instrumentation-openai-agents",
    "imports": "from agents import set_trace_processors\n"
    "from openinference.instrumentation.openai_agents import OpenAIAgentsInstrumentor",
    "start": "set_trace_processors([])  # or the SDK sends every trace to OpenAI too\n"
    "OpenAIAgentsInstrumentor().instrument(tracer_provider=provider)\n"
    "# Give the Agent the same name as service.name above.",
}
REQUEST = """\
# Sends Kebivo one question and its reply. Run it as it is to try the connection.
# Then have the agent send the same after each reply, with a new id for each event,
# and one session for each conversation.
now=$(date +%s)
curl --silent --show-error --fail-with-body {url} \\
  --header 'Authorization: Bearer {secret}' \\
  --header 'Content-Type: application/json' \\
  --data '{{"events": [
    {{"id": "q-'$now'", "time": '$now', "session": "trial-'$now'", "agent": {name},
     "type": "message", "role": "user", "text": "Is this agent connected?"}},
    {{"id": "a-'$now'", "time": '$now', "session": "trial-'$now'", "agent": {name},
     "type": "message", "role": "assistant", "text": "Yes, it is connected."}}]}}'
"""
RATINGS = """\
# To pass on a user's thumbs-up or thumbs-down, POST this JSON with the same token
# to {url}/api/v1/ratings
#   {{"rating": "down", "conversation_id": "the conversation's id", "comment": "optional"}}
"""
INSTRUCTIONS = """\
When the knowledge base has no reliable answer, call report_knowledge_gap once, with agent_id {name}.
Write the question so that it makes sense by itself, without names or contact details.
Then tell the user that you have no reliable answer. Don't guess.
"""
Snippets = dict[str, str]
"""By their headings."""


def _quoted(text: str) -> str:
    """For JSON and for Python alike."""
    return json.dumps(text, ensure_ascii=False)


def _with_ratings(snippet: str) -> str:
    return snippet + RATINGS.format(url=settings.BASE_URL)


def _environment(name: str, secret: str) -> Snippets:
    text = ENVIRONMENT.format(url=shlex.quote(settings.BASE_URL), secret=secret, name=shlex.quote(name))
    return {"Settings for the agent": _with_ratings(text)}


def _tracing(parts: dict[str, str]) -> Callable[[str, str], Snippets]:
    def snippets(name: str, secret: str) -> Snippets:
        url = _quoted(f"{settings.BASE_URL}/v1/traces")
        text = TRACING.format(url=url, secret=secret, name=_quoted(name), **parts)
        return {"Python for the agent": _with_ratings(text)}

    return snippets


def _request(name: str, secret: str) -> Snippets:
    url, within_quotes = shlex.quote(f"{settings.BASE_URL}/api/v1/activity"), _quoted(name).replace("'", "'\\''")
    text = REQUEST.format(url=url, secret=secret, name=within_quotes)
    return {"A request for the agent to send": _with_ratings(text)}


def _mcp(name: str, secret: str) -> Snippets:
    return {
        "For the agent's MCP settings": mcp_client_config(secret),
        "For the agent's instructions": INSTRUCTIONS.format(name=_quoted(name)),
    }


class Way(NamedTuple):
    title: str
    hint: str
    scope: Scope
    snippets: Callable[[str, str], Snippets]
    """From the agent's name and its token's secret."""


WAYS = {
    "http": Way("Plain HTTP", "Works with any agent. Choose it if you aren't sure.", Scope.ACTIVITY_WRITE, _request),
    "opentelemetry": Way(
        "OpenTelemetry", "It is traced already, and needs only four settings.", Scope.ACTIVITY_WRITE, _environment
    ),
    "langgraph": Way("LangGraph or LangChain", "In Python.", Scope.ACTIVITY_WRITE, _tracing(LANGGRAPH)),
    "openai-agents": Way("OpenAI Agents SDK", "In Python.", Scope.ACTIVITY_WRITE, _tracing(OPENAI_AGENTS)),
    "mcp": Way(
        "MCP",
        "It reports what it couldn't answer. Kebivo sees no conversations, so there is no answer rate.",
        Scope.GAP,
        _mcp,
    ),
}
