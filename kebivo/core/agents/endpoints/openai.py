from typing import Any

from kebivo.core.agents.endpoints.base import Question, content_text, headers_for
from kebivo.core.models import Agent
from kebivo.core.outgoing.http import fetch_json

NEEDS: tuple[str, ...] = ("url", "model")


def ask(agent: Agent, question: Question) -> str:
    messages = [{"role": "user", "content": question.text}]
    body = {**agent.body, "model": agent.model, "messages": messages, "user": question.conversation_id}
    return chat(agent.url, agent.api_key, body, headers=headers_for(agent, question), timeout=question.timeout)


def chat(url: str, api_key: str, body: dict[str, Any], *, headers: dict[str, str], timeout: float) -> str:
    address = url if "/chat/completions" in url else f"{url.rstrip('/')}/chat/completions"
    if api_key:
        headers = {**headers, "Authorization": f"Bearer {api_key}"}
    message = fetch_json("POST", address, data=body, headers=headers, timeout=timeout)["choices"][0]["message"]
    return content_text(message.get("content") or message.get("refusal"))
