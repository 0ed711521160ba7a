"""Puts a question to a real agent, in a fresh conversation."""

import uuid

from kebivo.core.agents.endpoints import ENDPOINTS
from kebivo.core.agents.endpoints.base import NoAnswer, Question
from kebivo.core.agents.probes import CONVERSATION_PREFIX
from kebivo.core.models import Agent
from kebivo.core.outgoing.addresses import is_web_address
from kebivo.core.outgoing.http import OutgoingError
from kebivo.lib.errors import Refusal
from kebivo.nlp.reasoning import answer_in

KEPT_OF_A_REPLY = 10_000


def ask_agent(agent: Agent, text: str, *, timeout: float) -> str:
    """Raises NoAnswer with the cause. It doesn't use the database, so any thread may call it."""
    if not agent.endpoint_type:
        raise NoAnswer(f"The agent {agent} has no endpoint.")
    try:
        reply = ENDPOINTS[agent.endpoint_type].ask(
            agent, Question(text, f"{CONVERSATION_PREFIX}{uuid.uuid4()}", timeout)
        )
    except OutgoingError as error:
        raise NoAnswer(str(error)) from error
    except (KeyError, IndexError, TypeError, AttributeError) as error:
        raise NoAnswer("The reply doesn't have the expected shape.") from error
    if not reply.strip():
        raise NoAnswer("The reply was empty.")
    reply = answer_in(reply)
    if not reply.strip():
        raise NoAnswer("The reply held only the model's reasoning, and no answer.")
    # A database stores neither NUL nor half a character.
    return reply.strip().replace("\0", "").encode(errors="replace").decode()


def check_endpoint(agent: Agent) -> None:
    if not agent.endpoint_type:
        return
    for name in ENDPOINTS[agent.endpoint_type].NEEDS:
        if not getattr(agent, name):
            raise Refusal(f"An endpoint of the type {agent.endpoint_type} needs its {name}.")
        if name == "url" and not is_web_address(agent.url):
            raise Refusal("The endpoint's url must start with https:// or http://.")
    if agent.endpoint_type == Agent.Endpoint.HTTP and agent.body and "{question}" not in str(agent.body):
        raise Refusal("The endpoint's body must have {question} in it somewhere.")


def as_kept(reply: str) -> str:
    """What is stored of a reply. It is masked before the cut, which could leave half an address unrecognised."""
    from kebivo.nlp.detectors.personal_data import masked  # slow to import, and `apply` needs only `check_endpoint`

    return masked(reply[: KEPT_OF_A_REPLY + 100])[:KEPT_OF_A_REPLY]
