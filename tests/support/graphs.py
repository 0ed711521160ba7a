"""Graphs for the LangGraph Server that the tests start."""

import time
from pathlib import Path
from typing import TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import interrupt


def answer(state, config):
    if "crash" in state["messages"][-1].content:
        raise RuntimeError("The graph broke.")
    return {"messages": [{"role": "assistant", "content": f"25 days, in {config['configurable']['conversation_id']}"}]}


chat = StateGraph(MessagesState).add_node(answer).add_edge(START, "answer").compile()


class Script(TypedDict, total=False):
    """The input says how the run goes."""

    says: str
    then: str
    waits_for: str
    text: str


def draft(state, config):
    while "waits_for" in state and not Path(state["waits_for"]).exists():
        time.sleep(0.05)
    if state.get("then") == "crash":
        raise RuntimeError("The graph broke.")
    context = config["configurable"]["feedback_correction"]
    return {"text": state["says"].format(**context, tone=config["configurable"].get("tone"))}


def gate(state):
    if state.get("then") != "finish":
        interrupt(None if state.get("then") == "pause" else {"text": state["text"]})
    return {}


async def draft_later(state, config):
    return draft(state, config)


def _built(first):
    return StateGraph(Script).add_sequence([("draft", first), gate]).add_edge(START, "draft")


scripted = _built(draft).compile()
scripted_async = _built(draft_later).compile()
scripted_with_memory = _built(draft).compile(checkpointer=InMemorySaver())
