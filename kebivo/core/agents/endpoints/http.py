import json
import re
from typing import Any

from kebivo.core.agents.endpoints.base import NoAnswer, Question, headers_for
from kebivo.core.models import Agent
from kebivo.core.outgoing.http import send_request
from kebivo.lib.dotted_paths import value_at

NEEDS: tuple[str, ...] = ("url",)
USUAL_BODY = {"question": "{question}", "conversation_id": "{conversation_id}"}


def ask(agent: Agent, question: Question) -> str:
    body = json.dumps(
        _filled(agent.body or USUAL_BODY, {"question": question.text, "conversation_id": question.conversation_id})
    )
    headers = headers_for(agent, question)
    if agent.api_key:
        headers["Authorization"] = f"Bearer {agent.api_key}"
    reply = send_request("POST", agent.url, headers=headers, body=body.encode(), timeout=question.timeout)
    if not reply.ok:
        raise NoAnswer(reply.summary)
    if not agent.reply and "json" not in reply.headers.get("Content-Type", ""):
        return reply.body.decode(errors="replace")
    text = value_at(reply.json(), agent.reply)
    if isinstance(text, str):
        return text
    if agent.reply:
        raise NoAnswer(f"The reply has no text at {agent.reply!r}.")
    raise NoAnswer("Set `reply` to where the JSON holds the text.")


def _filled(template: Any, values: dict[str, str]) -> Any:
    """Filled in before it becomes JSON, so the question stays text."""
    if isinstance(template, dict):
        return {key: _filled(inner, values) for key, inner in template.items()}
    if isinstance(template, list):
        return [_filled(inner, values) for inner in template]
    if isinstance(template, str):
        return re.sub(r"\{(question|conversation_id)\}", lambda name: values[name[1]], template)
    return template
