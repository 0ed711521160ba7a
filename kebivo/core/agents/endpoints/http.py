import re
from typing import Any

from kebivo.core.agents.endpoints.base import NoAnswer, Question, headers_for, is_web_page
from kebivo.core.agents.endpoints.calling import post
from kebivo.core.models import Agent
from kebivo.core.outgoing.http import Reply
from kebivo.lib.dotted_paths import value_at
from kebivo.lib.encoding import NotText, decode

NEEDS: tuple[str, ...] = ("url",)
USUAL_BODY = {"question": "{question}", "conversation_id": "{conversation_id}"}
_TAG = re.compile(r"<(?:h1|title|script|meta|form|center)\b|\A\s*<(?:h[2-6]|div|p|main|section)\b", re.I)
_JSON_ERROR = re.compile(r'\s*\{\s*"errors?"\s*:\s*["{\[]')


def ask(agent: Agent, question: Question) -> str:
    body = _filled(agent.body or USUAL_BODY, {"question": question.text, "conversation_id": question.conversation_id})
    headers = headers_for(agent, question)
    if agent.api_key:
        headers["Authorization"] = f"Bearer {agent.api_key}"
    reply = post(agent.url, body, headers=headers, timeout=question.timeout)
    if not agent.reply and "json" not in reply.headers.get("Content-Type", ""):
        return _plain_text(reply)
    text = value_at(reply.json(), agent.reply)
    if isinstance(text, str):
        return text
    if agent.reply:
        raise NoAnswer(f"The reply has no text at {agent.reply!r}.")
    raise NoAnswer("Set `reply` to where the JSON holds the text.")


def _plain_text(reply: Reply) -> str:
    """With no path to follow, only the body's own look tells a reply from a proxy's page or an error."""
    kind = reply.headers.get("Content-Type", "text/plain").partition(";")[0].strip().lower()
    try:
        text = decode(reply.body)
    except NotText as error:
        raise NoAnswer(f"The reply {error}.") from error
    # Web frameworks label any string as HTML, so that label alone proves nothing.
    if is_web_page(text) or ("html" in kind and _TAG.search(text)):
        raise NoAnswer("The server sent a web page, not a reply. It may be down for maintenance, or want a sign-in.")
    if kind == "text/event-stream":
        raise NoAnswer("The server streamed its reply. Turn streaming off in the endpoint's body.")
    if _JSON_ERROR.match(text):
        raise NoAnswer("The server sent an error, not a reply.")
    return text


def _filled(template: Any, values: dict[str, str]) -> Any:
    """Filled in before it becomes JSON, so the question stays text."""
    if isinstance(template, dict):
        return {key: _filled(inner, values) for key, inner in template.items()}
    if isinstance(template, list):
        return [_filled(inner, values) for inner in template]
    if isinstance(template, str):
        return re.sub(r"\{(question|conversation_id)\}", lambda name: values[name[1]], template)
    return template
