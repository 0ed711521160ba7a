from kebivo.core.agents.endpoints.base import NoAnswer, Question, content_text, headers_for
from kebivo.core.agents.endpoints.calling import post
from kebivo.core.models import Agent
from kebivo.lib.dotted_paths import value_at

NEEDS: tuple[str, ...] = ("url", "assistant")


def ask(agent: Agent, question: Question) -> str:
    """A run on no thread. A thread's id must be a UUID, so the conversation's id goes in the config."""
    conversation = {"conversation_id": question.conversation_id}
    body = {
        "assistant_id": agent.assistant,
        "input": {"messages": [{"role": "user", "content": question.text}]},
        "config": {"configurable": conversation},
        "metadata": conversation,
        "on_disconnect": "cancel",
    }
    headers = headers_for(agent, question)
    if agent.api_key:
        headers["x-api-key"] = agent.api_key
    state = post(f"{agent.url.rstrip('/')}/runs/wait", body, headers=headers, timeout=question.timeout).json()
    if "__error__" in state:  # a failed run still answers 200
        raise NoAnswer(f"The graph failed with {str(state['__error__'].get('error'))[:100]}.")
    if agent.reply:
        return content_text(value_at(state, agent.reply))
    last = state["messages"][-1]
    if "__interrupt__" in state or last.get("type", last.get("role")) not in ("ai", "assistant"):
        raise NoAnswer("The graph stopped without a reply.")
    return content_text(last["content"])
