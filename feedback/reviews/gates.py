"""Tells which of a run's pauses is the gate that rejected the original.

The risk is taking another gate for it: its value would pass for the correction, and resuming would approve what
nobody has reviewed. A gate need not be named as its node is, so where the evidence is thin a person must look.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

ADVICE = "If that is this gate, an administrator can name its node in the pipeline's set-up."


class Pause(NamedTuple):
    """One place at which a run waits. What the runner doesn't tell is empty."""

    node: str
    id: str
    """The interrupt's, or at a breakpoint the task's."""
    output: dict[str, Any] | None
    is_breakpoint: bool = False


class Place(NamedTuple):
    pause: Pause | None
    fault: str = ""
    """Why there is no pause to accept."""
    doubt: str = ""
    """Why only a person can say that the pause is this gate's."""


@dataclass(frozen=True, kw_only=True)
class Wanted:
    gate: str
    node: str
    """Where the set-up says that the gate waits, if it does."""
    producer: str
    other_gates: Collection[str]
    """The names, and the nodes, of the pipeline's other gates."""
    looks_right: Callable[[dict[str, Any]], bool]


def find_gate(pauses: Sequence[Pause], wanted: Wanted, *, nodes: Collection[str]) -> Place:
    """`nodes` are the graph's, if they are known."""
    node = wanted.node or wanted.gate
    named = [pause for pause in pauses if pause.node == node]
    others = [pause for pause in pauses if pause.node != node and _is_another_gate(pause, wanted, nodes)]
    if len(pauses) > 1 and pauses[0].is_breakpoint:
        return _among_breakpoints(pauses, named, wanted)

    possible = named or [pause for pause in pauses if pause not in others]
    if not possible:
        return Place(None, fault=f"The correction stopped at {_names(pauses)}, not at the gate {wanted.gate}. {ADVICE}")
    if len(possible) > 1:
        possible = [pause for pause in possible if pause.output and wanted.looks_right(pause.output)]
    if len(possible) != 1:
        fault = f"The correction stopped at {_names(pauses)}, and Kebivo can't tell which is the gate {wanted.gate}."
        return Place(None, fault=f"{fault} An administrator can name its node in the pipeline's set-up.")

    pause = possible[0]
    if named == [pause] or (len(pauses) == 1 and _is_the_only_gate(pause, wanted, nodes)):
        return Place(pause)
    doubt = f"The correction waits at {_names([pause])}, and Kebivo can't tell that this is the gate {wanted.gate}."
    return Place(pause, doubt=f"{doubt} Accepting it approves that step.")


def _is_another_gate(pause: Pause, wanted: Wanted, nodes: Collection[str]) -> bool:
    if not pause.node:
        return False
    if wanted.node or pause.node in wanted.other_gates:
        return True
    # A node of the gate's name is the gate, unless it wrote the output, or leads to one like `legal_review`.
    return wanted.gate in nodes and wanted.gate != wanted.producer and wanted.gate not in pause.node


def _is_the_only_gate(pause: Pause, wanted: Wanted, nodes: Collection[str]) -> bool:
    if nodes and set(nodes) <= {pause.node, wanted.producer}:
        return True
    may_have_its_own_node = wanted.gate in nodes and wanted.gate != wanted.producer
    is_unexplored = bool(pause.node) and not nodes
    if wanted.other_gates or may_have_its_own_node or is_unexplored:
        return False
    return bool(pause.output and wanted.looks_right(pause.output))


def _among_breakpoints(pauses: Sequence[Pause], named: Sequence[Pause], wanted: Wanted) -> Place:
    """LangGraph goes on from all of them or from none."""
    where = f"The correction stopped before {_names(pauses)}, which can only go on together"
    if named and not any(pause.node in wanted.other_gates for pause in pauses):
        return Place(named[0], doubt=f"{where}. Accepting it approves them all.")
    return Place(None, fault=f"{where}, so accepting it could pass a gate that nobody has reviewed.")


def _names(pauses: Sequence[Pause]) -> str:
    return " and ".join(sorted({pause.node or "a step with no name" for pause in pauses}))
