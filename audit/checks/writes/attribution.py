"""What changed between two looks at a folder, and who changed it."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from knowledge.paths import is_under

EMPTY_FILE = "e3b0c44298fc1c14"


class Change(NamedTuple):
    path: str
    change: str
    old_path: str = ""


class Verdict(NamedTuple):
    source: str
    by: str
    cause: str = ""


def changes_between(before: Mapping[str, str], now: Mapping[str, str]) -> list[Change]:
    """From paths to content digests. A file that went and one that came with the same content are a rename."""
    gone: dict[str, list[str]] = defaultdict(list)
    for path in sorted(before.keys() - now.keys()):
        gone[before[path]].append(path)
    changes = [Change(path, "modified") for path in now if path in before and before[path] != now[path]]
    for path in sorted(now.keys() - before.keys()):
        is_moved = gone.get(now[path]) and not now[path].startswith(EMPTY_FILE)
        changes.append(Change(path, "renamed", gone[now[path]].pop(0)) if is_moved else Change(path, "added"))
    return sorted(changes + [Change(path, "deleted") for paths in gone.values() for path in paths])


def agent_called(name: str, email: str, agents: Collection[str]) -> str:
    """The agent that a commit's author is, if any."""
    spellings = {
        each.lower().removesuffix("[bot]").strip().replace(" ", "-") for each in (name, email.partition("@")[0])
    }
    return next((agent for agent in agents if agent.lower().replace(" ", "-") in spellings), "")


def attribute(
    change: Change,
    *,
    areas: Mapping[str, Sequence[str]],
    writers: Collection[str],
    people: Sequence[str],
    is_committed: bool,
) -> Verdict:
    """`writers` are the agents that a transcript or commit shows writing it; `people`, other commits' authors."""
    paths = [path for path in (change.path, change.old_path) if path]

    def in_area(agent: str, path: str) -> bool:
        return any(is_under(path, folder) for folder in areas.get(agent, ()))

    for agent in sorted(writers):
        if not all(in_area(agent, path) for path in paths):
            return Verdict("unexplained", agent, f"{agent} wrote outside its own area")
    if writers:
        return Verdict("agent", ", ".join(sorted(writers)))
    if people and is_committed:
        return Verdict("human", people[0])
    if keeper := next((agent for agent in sorted(areas) if any(in_area(agent, path) for path in paths)), None):
        return Verdict("unexplained", "", f"it lies in the area of {keeper}, and no session or commit explains it")
    return Verdict("human", "")
