"""An OpenAI Agents SDK agent that reports what it can't answer.

pip install openai-agents
KEBIVO_TOKEN=… OPENAI_API_KEY=… MODEL=MODEL_NAME python openai_agents_agent.py "Can I carry leave over?"
"""

import asyncio
import os
import sys
from pathlib import Path

from agents import Agent, OpenAIChatCompletionsModel, Runner, function_tool
from agents.mcp import MCPServerStreamableHttp
from openai import AsyncOpenAI

URL = os.environ.get("KEBIVO_URL", "http://127.0.0.1:8000")
INSTRUCTIONS = Path(__file__).with_name("agent-instructions.md").read_text(encoding="utf-8")
HANDBOOK = {"holidays": "Everyone gets 25 days of leave a year. Source: policies/leave.md"}


@function_tool
def search_handbook(query: str) -> str:
    """Search the company's handbook."""
    return "\n".join(text for topic, text in HANDBOOK.items() if topic in query.lower()) or "Nothing found."


async def answer(question: str) -> str:
    connection = {"url": f"{URL}/mcp", "headers": {"Authorization": f"Bearer {os.environ['KEBIVO_TOKEN']}"}}
    async with MCPServerStreamableHttp(connection, name="kebivo", client_session_timeout_seconds=30) as kebivo:
        agent = Agent(
            name="support-agent",
            instructions=INSTRUCTIONS,
            model=OpenAIChatCompletionsModel(os.environ["MODEL"], AsyncOpenAI()),
            tools=[search_handbook],
            mcp_servers=[kebivo],
        )
        return (await Runner.run(agent, question)).final_output


if __name__ == "__main__":
    print(asyncio.run(answer(sys.argv[1])))
