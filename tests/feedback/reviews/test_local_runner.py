"""The worker runs whatever a LangGraph Server would."""

from contextlib import asynccontextmanager, contextmanager
from typing import Annotated

import pytest
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph, add_messages
from langgraph.prebuilt import ToolNode

from feedback.reviews import corrections
from feedback.reviews.models import Pipeline
from feedback.reviews.transitions import AI
from kebivo.core.models import Lease
from tests.support import graphs
from tests.support.graphs import Review, in_sequence, legal, write
from tests.support.reviews import worked

pytestmark = pytest.mark.usefixtures("transactional_db")


async def write_later(state):
    return write(state)


async def choose(state):
    return "legal"


@tool
async def look_up() -> str:
    """Finds the better text."""
    return "Better"


class Chat(Review):
    messages: Annotated[list, add_messages]


def call_a_tool(state):
    return {"messages": [AIMessage("", tool_calls=[{"name": "look_up", "args": {}, "id": "1"}])]}


def quote_the_tool(state):
    return {"text": state["messages"][-1].content}


class SyncOnlySaver(InMemorySaver):
    """As LangGraph's SqliteSaver and PostgresSaver are."""

    async def aget_tuple(self, config):
        raise NotImplementedError


inner = StateGraph(Review).add_node(write_later).add_edge(START, "write_later").compile()
async_subgraph = StateGraph(Review).add_sequence([("draft", inner), legal]).add_edge(START, "draft")
async_edge = in_sequence().add_node(legal).add_conditional_edges("draft", choose)
async_tool = (
    StateGraph(Chat)
    .add_sequence([call_a_tool, ("tools", ToolNode([look_up])), quote_the_tool, legal])
    .add_edge(START, "call_a_tool")
)
sync_checkpointer = in_sequence(legal=legal).compile(SyncOnlySaver())
no_checkpointer = graphs.gated()["side_by_side"]


async def async_factory():
    return in_sequence(legal=legal).compile()


def factory_with_config(settings):
    assert settings["configurable"]["feedback_correction"]["is_correction_run"]
    return in_sequence(legal=legal)


def factory_with_a_default(checkpointer=None):
    return in_sequence(legal=legal).compile(checkpointer)


@asynccontextmanager
async def async_context(config):
    yield factory_with_config(config).compile(InMemorySaver())


@contextmanager
def sync_context():
    yield sync_checkpointer


@pytest.mark.parametrize(
    "name",
    [
        "async_subgraph",
        "async_edge",
        "async_tool",
        "sync_checkpointer",
        "no_checkpointer",
        "async_factory",
        "factory_with_config",
        "factory_with_a_default",
        "async_context",
        "sync_context",
    ],
)
def test_a_graph_runs_however_it_is_made(reject, settings, name):
    settings.GRAPHS = {"scripted": f"{__name__}:{name}"}

    record = worked(reject({"says": "Better"}, feedback_handler_type=AI))

    assert (record.cause, record.corrected_output, record.correction_accepted) == ("", {"text": "Better"}, True)


def test_a_run_that_is_taken_up_does_not_pass_its_breakpoint(reject, settings, monkeypatch):
    settings.GRAPHS = graphs.LISTED
    Pipeline.objects.update(graph="breakpoints")
    record = reject({"says": "Better"}, feedback_handler_type=AI)
    with monkeypatch.context() as dying:
        dying.setattr(corrections, "finish_correction", lambda run, ending: 1 / 0)
        worked(record)
    Lease.objects.all().delete()

    assert worked(record).needs_human_review
    thread = {"configurable": {"thread_id": record.correction_run.thread_id}}
    assert graphs.in_memory.breakpoints.get_state(thread).next == ("legal",)
