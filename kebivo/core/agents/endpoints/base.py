import json
import re
from typing import Any, NamedTuple, Protocol

from kebivo.core.models import Agent


class NoAnswer(Exception):
    """The agent is down, slow or wrongly set up. That is neither a pass nor a failure."""


class Question(NamedTuple):
    text: str
    conversation_id: str
    timeout: float


class Endpoint(Protocol):
    NEEDS: tuple[str, ...]

    def ask(self, agent: Agent, question: Question) -> str: ...


def headers_for(agent: Agent, question: Question) -> dict[str, str]:
    return {"X-Conversation-ID": question.conversation_id, **json.loads(agent.headers or "{}")}


def is_web_page(text: str) -> bool:
    return bool(re.match(r"\s*(?:<[?!][^>]*>\s*)*?<(?:!doctype html|html|head|body)\b", text[:2_000], re.I))


def content_text(content: Any) -> str:
    """A message's content is a string or a list of parts."""
    if isinstance(content, str):
        return content
    texts = []
    for part in content or ():
        if isinstance(part, str):
            texts.append(part)
        elif part.get("type") == "text":
            texts.append(part["text"])
    return "".join(texts)
