"""A LangGraph agent that reports what it can't answer.

pip install "langchain[mcp,openai]"
KEBIVO_TOKEN=… OPENAI_API_KEY=… MODEL=openai:MODEL_NAME python langgraph_agent.py "Can I carry leave over?"
"""

import asyncio
import os
import sys
from pathlib import Path

from fastmcp import Client
from langchain.agents import create_agent
from langchain.mcp import MCPAdapter

URL = os.environ.get("KEBIVO_URL", "http://127.0.0.1:8000")
INSTRUCTIONS = Path(__file__).with_name("agent-instructions.md").read_text(encoding="utf-8")
HANDBOOK = {"holidays": "Everyone gets 25 days of leave a year. Source: policies/leave.md"}


def search_handbook(query: str) -> str:
    """Search the company's handbook."""
    return "\n".join(text for topic, text in HANDBOOK.items() if topic in query.lower()) or "Nothing found."


async def answer(question: str) -> str:
    kebivo = Client(f"{URL}/mcp", auth=os.environ["KEBIVO_TOKEN"], timeout=30)
    async with MCPAdapter(kebivo) as adapter:
        tools = [search_handbook, *await adapter.list_tools()]
        agent = create_agent(os.environ["MODEL"], tools, system_prompt=INSTRUCTIONS)
        state = await agent.ainvoke({"messages": [{"role": "user", "content": question}]})
    return state["messages"][-1].text


if __name__ == "__main__":
    print(asyncio.run(answer(sys.argv[1])))
