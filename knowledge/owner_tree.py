"""A knowledge base's notes as a tree of folders or pages, and who owns each part. It takes plain values."""

import posixpath
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from knowledge.paths import path_key


class PlainNote(NamedTuple):
    path: str
    title: str
    names_its_team: bool = False


@dataclass(eq=False)
class Node:
    path: str
    name: str
    parent: "Node | None" = None
    children: dict[str, "Node"] = field(default_factory=dict)
    notes: int = 0
    self_owned: int = 0
    """How many of its notes name their own team, which no choice here overrules."""
    chosen: int | None = None
    chosen_inside: int = 0

    def lineage(self) -> list["Node"]:
        """From the root down to itself."""
        nodes = [self]
        while parent := nodes[-1].parent:
            nodes.append(parent)
        return nodes[::-1]

    def inherited(self, default: int | None) -> int | None:
        """The team that it has without a choice of its own."""
        return next((node.chosen for node in reversed(self.lineage()[:-1]) if node.chosen), default)

    def sorted_children(self) -> list["Node"]:
        return sorted(self.children.values(), key=lambda node: (not node.children, node.name.casefold(), node.path))


class OwnerTree:
    def __init__(self, notes: Iterable[PlainNote], choices: Mapping[str, int], *, holds_pages: bool) -> None:
        """`choices` go from a path to a team's id. Among pages, `Benefits` is `Benefits.html` and all under it."""
        self.root = Node("", "")
        self.nodes = {"": self.root}
        chosen = {path_key(path): team_id for path, team_id in choices.items()}
        pages = [page for note in notes if (page := self._add(note, holds_pages))]
        for node, note in pages:
            # A page with nothing under it needs no second row, unless a choice names its very file.
            if node.children or node.notes > 1 or path_key(note.path) in chosen:
                alone = self._child(node, note.path, f"Only “{note.title or node.name}” itself")
                alone.notes, alone.self_owned = alone.notes + 1, alone.self_owned + note.names_its_team
        for key in chosen.keys() & self.nodes.keys():
            self.nodes[key].chosen = chosen[key]
            for above in self.nodes[key].lineage()[:-1]:
                above.chosen_inside += 1
        self.strays = {path: team_id for path, team_id in choices.items() if path_key(path) not in self.nodes}
        """The choices that match no note."""

    def _add(self, note: PlainNote, holds_pages: bool) -> tuple[Node, PlainNote] | None:
        node, path = self.root, ""
        for name in (posixpath.splitext(note.path)[0] if holds_pages else note.path).split("/"):
            path = posixpath.join(path, name)
            node = self._child(node, path, name)
        for each in node.lineage():
            each.notes += 1
            each.self_owned += note.names_its_team
        if not holds_pages:
            return None
        node.name = note.title or node.name
        return node, note

    def _child(self, parent: Node, path: str, name: str) -> Node:
        key = path_key(path)
        if key not in self.nodes:
            self.nodes[key] = parent.children[key] = Node(path, name, parent)
        return self.nodes[key]

    def search(self, words: str) -> list[Node]:
        wanted = words.casefold().split()
        found = (node for key, node in self.nodes.items() if all(w in f"{key} {node.name.casefold()}" for w in wanted))
        return sorted((node for node in found if node.parent), key=lambda node: (len(node.lineage()), node.path))

    def choices(self) -> list[Node]:
        return sorted((node for node in self.nodes.values() if node.chosen), key=lambda node: node.path)


def unfolded(nodes: list[Node], *, most: int) -> Iterator[tuple[Node, int, bool]]:
    """Each node with its depth and whether its children follow, for as many whole levels as fit."""
    levels, level, rows = 0, nodes, len(nodes)
    while (level := [child for node in level for child in node.children.values()]) and rows + len(level) <= most:
        levels, rows = levels + 1, rows + len(level)
    waiting = [(node, 0) for node in reversed(nodes)]
    while waiting:
        node, depth = waiting.pop()
        yield node, depth, depth < levels
        if depth < levels:
            waiting += [(child, depth + 1) for child in reversed(node.sorted_children())]
