"""Graphs for the LangGraph Server that the tests start."""

import time
import uuid
from pathlib import Path
from types import SimpleNamespace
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


class Review(TypedDict, total=False):
    says: str
    shows: str
    """How the gate `legal` shows the text: plain, wrapped, bare, question or nothing."""
    budget_shows: str
    ballast_mib: int
    ballast: str
    text: str
    legal_said: object
    budget_said: object


def shown(state, how):
    request = {"id": str(uuid.uuid4()), "action": "send", "args": {"text": state["text"]}}
    forms = {"plain": {"text": state["text"]}, "wrapped": [{"action_request": request}], "bare": state["text"]}
    return {**forms, "amount": {"amount": 40}, "question": "Approve?", "nothing": None}[how]


def write(state):
    return {"text": state["says"], "ballast": "x" * 1024 * 1024 * state.get("ballast_mib", 0)}


def legal(state):
    return {"legal_said": interrupt(shown(state, state.get("shows", "plain")))}


def budget(state):
    return {"budget_said": interrupt(shown(state, state.get("budget_shows", "amount")))}


def carry_on(state):
    return {}


def in_sequence(**nodes):
    return StateGraph(Review).add_sequence([("draft", write), *nodes.items()]).add_edge(START, "draft")


def in_parallel(**nodes):
    builder = in_sequence()
    for name, node in nodes.items():
        builder.add_node(name, node).add_edge("draft", name)
    return builder


def gated(checkpointer=None):
    """Graphs with the gates `legal` and `budget`. Nodes called `first` and `second` don't say which is which."""
    return {
        "legal_first": in_sequence(legal=legal, budget=budget).compile(checkpointer),
        "budget_first": in_sequence(budget=budget, legal=legal).compile(checkpointer),
        "side_by_side": in_parallel(budget=budget, legal=legal).compile(checkpointer),
        "unnamed_in_sequence": in_sequence(first=budget, second=legal).compile(checkpointer),
        "unnamed_side_by_side": in_parallel(first=budget, second=legal).compile(checkpointer),
        "breakpoints": in_sequence(legal=carry_on, budget=carry_on).compile(
            checkpointer, interrupt_before=["legal", "budget"]
        ),
        "breakpoints_side_by_side": in_parallel(legal=carry_on, budget=carry_on).compile(
            checkpointer, interrupt_before=["legal", "budget"]
        ),
    }


globals().update(gated())  # the server wants each as a variable, and adds its own checkpointer
in_memory = SimpleNamespace(**gated(InMemorySaver()))
LISTED = {name: f"tests.support.graphs:in_memory.{name}" for name in vars(in_memory)}
"""For KEBIVO_GRAPHS."""
