"""Compares a correction's output with a rejected one, whatever either is wrapped in."""

from collections.abc import Collection
from typing import Any

from feedback.evals.outputs import fields_of

Output = dict[str, Any]
BOOKKEEPING = ("id", "tool_call_id", "run_id", "thread_id", "created_at", "timestamp")
"""Fields that differ on every run, so that a change in them corrects nothing."""


def _texts(value: Any) -> list[str]:
    fields = fields_of(value)
    return [" ".join(text.split()) for path, text in fields if path.rpartition(".")[2] not in BOOKKEEPING]


def part_with(value: Any, names: Collection[str]) -> Output | None:
    """The outermost object in the value that has all of these fields."""
    parts = [value]
    for part in parts:
        if isinstance(part, dict):
            if all(name in part for name in names):
                return part
            parts.extend(part.values())
        elif isinstance(part, list):
            parts.extend(part)
    return None


def unwrapped(output: Output, *, held: Output, rejected: Output) -> Output:
    """The output, with the rejected one's fields at the top, where evals look for them.

    `held` is what the graph's state had in those fields.
    """
    if output.keys() & rejected.keys():
        return output
    return {**(part_with(output, rejected) or held), **output}


def shows_the_same_fields(output: Output, *, held: Output, rejected: Output, given: Output) -> bool:
    """Whether a gate that shows `output` shows what was rejected, made anew. `given` is the run's input."""
    made = [name for name in rejected if name not in given and name not in BOOKKEEPING] or list(rejected)
    if part_with(output, made) is not None:
        return True
    texts = _texts({name: held[name] for name in made if name in held})
    return bool(texts) and set(texts) <= set(_texts(output))


def repeats(output: Output, rejected: Output) -> bool:
    """An output may hold more than the reviewer was shown, as a finished run's whole state does."""
    old = _texts(rejected)
    if not old:
        return bool(rejected) and all(output.get(name) == value for name, value in rejected.items())
    if (part := part_with(output, rejected)) is not None:
        return _texts({name: part[name] for name in rejected}) == old
    new = set(_texts(output))
    is_unwrapped = bool(new) and not output.keys() & rejected.keys() and new <= set(old)
    return is_unwrapped or set(old) <= new
