"""One reader for each format of transcript. The first that recognises a record reads it."""

from audit.transcripts.formats.base import Format
from audit.transcripts.formats.claude import Claude
from audit.transcripts.formats.kebivo import Kebivo
from audit.transcripts.formats.langchain import LangChain
from audit.transcripts.formats.openai_chat import OpenAiChat
from audit.transcripts.formats.openai_responses import OpenAiResponses
from audit.transcripts.formats.otel import OpenTelemetry

FORMATS: tuple[type[Format], ...] = (Kebivo, Claude, OpenTelemetry, LangChain, OpenAiResponses, OpenAiChat)
