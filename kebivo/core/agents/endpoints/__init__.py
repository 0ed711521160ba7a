"""One module for each way of reaching an agent, with `NEEDS` and `ask(agent, question)`."""

from kebivo.core.agents.endpoints import command, http, langgraph, openai
from kebivo.core.agents.endpoints.base import Endpoint

ENDPOINTS: dict[str, Endpoint] = {"openai": openai, "http": http, "langgraph": langgraph, "command": command}
