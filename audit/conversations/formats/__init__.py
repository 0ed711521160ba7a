"""One reader for each format of transcript. The first that recognises a record reads it."""

from audit.conversations.formats.base import Format
from audit.conversations.formats.claude import Claude
from audit.conversations.formats.kebivo import Kebivo
from audit.conversations.formats.langchain import LangChain
from audit.conversations.formats.openai_chat import OpenAiChat
from audit.conversations.formats.openai_responses import OpenAiResponses
from audit.conversations.formats.otel import OpenTelemetry

FORMATS: tuple[type[Format], ...] = (Kebivo, Claude, OpenTelemetry, LangChain, OpenAiResponses, OpenAiChat)
