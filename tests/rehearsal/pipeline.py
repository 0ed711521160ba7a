"""A team's LangGraph pipeline, which drafts a letter and stops for a reviewer. Kebivo's worker runs its corrections."""

import uuid
from typing import TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, interrupt

from kebivo.client import correction_context


class State(TypedDict, total=False):
    request: str
    habit: str
    """What its model tends to add, unless it is told off."""
    text: str
    decision: str


def draft(state, config):
    text = f"Thank you for {state['request']}. We will look at it and write back this week."
    if correction_context(config):
        return {"text": text}
    careless = f"{text} {state['habit']}".strip()
    is_passed = config["configurable"]["kebivo"].evaluate({"text": careless}, node="draft")["passed"]
    return {"text": careless if is_passed else text}


def review(state):
    return {"decision": interrupt({"text": state["text"]})}


builder = StateGraph(State).add_sequence([draft, review]).add_edge(START, "draft").add_edge("review", END)


def run(kebivo, request, *, habit="", reason=""):
    """One letter, which the reviewer rejects if it shows the habit. Returns whether it was sent."""
    graph = builder.compile(checkpointer=InMemorySaver())
    config = {"configurable": {"thread_id": str(uuid.uuid4()), "kebivo": kebivo}}
    given = {"request": request, "habit": habit}
    text = graph.invoke(given, config)["text"]
    run_id, is_good = kebivo.record_run(given, {"text": text}), not (habit and habit in text)
    if not is_good:
        kebivo.reject(run_id, gate="review", node="draft", reason=reason)
    graph.invoke(Command(resume="send" if is_good else "reject"), config)
    return is_good
