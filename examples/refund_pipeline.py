"""A LangGraph pipeline that drafts a reply, stops for a reviewer, and is wired to Kebivo. See docs/pipelines.md."""

from typing import TypedDict

from langchain_core.runnables import RunnableConfig
from langgraph.graph import END, START, StateGraph
from langgraph.types import interrupt

from kebivo.client import Kebivo, correction_context

kebivo = Kebivo("refund-reply")


class State(TypedDict, total=False):
    request: str
    text: str
    outcome: str
    record_id: str


def write(request: str, advice: str) -> str:
    """Stands in for your model, which would get the advice in its prompt."""
    promise = "We will review it within five days." if advice else "Your refund is guaranteed."
    return f"Thank you for writing about {request}. {promise}"


def draft(state: State, config: RunnableConfig) -> State:
    correction = correction_context(config)
    text = write(state["request"], correction["rejection_reason"] if correction else "")
    check = kebivo.evaluate({"text": text}, node="draft")
    if not check["passed"]:  # a mistake that was made before never reaches the reviewer
        text = write(state["request"], " ".join(result["detail"] for result in check["results"]))
    return {"text": text}


def legal(state: State) -> State:
    """The reviewer answers True to approve, or with a reason to reject."""
    answer = interrupt({"text": state["text"]})
    run_id = kebivo.record_run({"request": state["request"]}, {"text": state["text"]})
    if answer is True:
        return {"outcome": "sent"}
    record = kebivo.reject(run_id, gate="legal", node="draft", reason=answer)
    return {"outcome": "rejected", "record_id": record["id"]}


builder = StateGraph(State).add_sequence([draft, legal]).add_edge(START, "draft").add_edge("legal", END)
graph = builder.compile()
