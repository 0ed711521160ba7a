"""Graphs for the LangGraph Server that the tests start."""

from langgraph.graph import START, MessagesState, StateGraph


def answer(state, config):
    if "crash" in state["messages"][-1].content:
        raise RuntimeError("The graph broke.")
    return {"messages": [{"role": "assistant", "content": f"25 days, in {config['configurable']['conversation_id']}"}]}


chat = StateGraph(MessagesState).add_node(answer).add_edge(START, "answer").compile()
