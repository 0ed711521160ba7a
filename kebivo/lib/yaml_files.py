"""YAML that people write by hand, read without YAML 1.1's surprises: `no`, `05:00` and `1.10` stay text."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

import yaml

from kebivo.lib.errors import Refusal

MAX_VALUES = 200_000
MAX_DEPTH = 50
MAX_CHARACTERS = 10_000_000

_FENCED = re.compile(r"^```[\w-]*[ \t]*\n(.*?)^```[ \t]*$", re.S | re.M)
_ODD_SPACES = "\xa0\u2007\u202f\u3000"
# Where a space is part of YAML's syntax: indenting, and after a list's dash, a colon or a comma.
_SYNTAX_SPACES = re.compile(rf"^[ {_ODD_SPACES}-]+|[:,][ {_ODD_SPACES}]+", re.M)
_FastParser = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers: dict[Any, Any] = {}

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                if key.value in seen:
                    raise yaml.MarkedYAMLError(
                        problem=f"the key {key.value!r} is repeated", problem_mark=key.start_mark
                    )
                seen.add(key.value)
        return {str(key): value for key, value in super().construct_mapping(node, deep).items()}


for _kind, _pattern in (
    ("null", "~|null|Null|NULL|"),
    ("bool", "true|True|TRUE|false|False|FALSE"),
    ("int", "-?(?:0|[1-9][0-9]{0,17})"),
    ("float", r"-?(?:0|[1-9][0-9]*)\.(?:0|[0-9]*[1-9])"),
    ("merge", "<<"),
):
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_kind}", re.compile(f"^(?:{_pattern})$"), None)


def parse_yaml(text: str) -> Any:
    """JSON is read too, and so is what was pasted from a chat or a web page. Raises Refusal with the line and cause."""
    text = as_typed(text)
    _check_size(text)
    try:
        if text.lstrip().startswith("{"):
            with suppress(ValueError):  # it may be YAML's own braces
                return _within_limits(json.loads(text))
        return _Loader(text).get_single_data()
    except yaml.MarkedYAMLError as error:
        place = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise Refusal(f"{place}{_in_plain_words(str(error.problem))}") from error
    except (yaml.YAMLError, ValueError) as error:
        raise Refusal(str(error).partition("\n")[0]) from error
    except RecursionError as error:
        raise _too_deep() from error


def as_typed(text: str) -> str:
    """Without a Markdown fence and the words around it, and with plain spaces. Every line keeps its number."""
    blocks = list(islice(_FENCED.finditer(text), 2))
    if len(blocks) > 1:
        raise Refusal("it has several blocks between ``` lines; keep only the one that is meant")
    if blocks:
        text = "\n" * text.count("\n", 0, blocks[0].start(1)) + blocks[0][1]
    if any(space in text for space in _ODD_SPACES):
        text = _SYNTAX_SPACES.sub(lambda found: re.sub(f"[{_ODD_SPACES}]", " ", found[0]), text)
    return text


def _in_plain_words(problem: str) -> str:
    if problem.startswith(r"found character '\t'"):
        return "a tab is used for indenting; use spaces"
    if problem.startswith("mapping values are not allowed"):
        return "a value with a colon in it needs quotes, or this line is indented too far"
    return problem


def _too_deep() -> Refusal:
    return Refusal(f"it is nested too deeply: over {MAX_DEPTH} levels")


def _too_large() -> Refusal:
    return Refusal(f"it has more than {MAX_VALUES:,} values or {MAX_CHARACTERS:,} characters, counting its aliases")


@dataclass
class _Size:
    values: int = 0
    characters: int = 0
    levels: int = 0


def _check_size(text: str) -> None:
    """Measures it as its aliases would expand, from the parser's events, so nothing is built and a bomb stops early."""
    total, anchors = _Size(), dict[str | None, _Size]()
    unclosed: list[tuple[str | None, _Size]] = []
    with suppress(yaml.YAMLError, ValueError):  # the loader meets the same fault, and has better words for it
        for event in yaml.parse(text, _FastParser):
            if isinstance(event, yaml.CollectionStartEvent):
                # Until it closes, this holds the totals at its start.
                unclosed.append((event.anchor, _Size(total.values, total.characters)))
                size = _Size(values=1)
            elif isinstance(event, yaml.CollectionEndEvent):
                anchor, start = unclosed.pop()
                levels = start.levels + 1
                anchors[anchor] = _Size(total.values - start.values, total.characters - start.characters, levels)
                size = _Size(levels=levels)
            elif isinstance(event, yaml.ScalarEvent):
                size = anchors[event.anchor] = _Size(values=1, characters=len(event.value))
            elif isinstance(event, yaml.AliasEvent):
                if any(anchor == event.anchor for anchor, _ in unclosed):  # it holds itself, so it has no end
                    raise _too_deep()
                size = anchors.get(event.anchor, _Size())
            else:
                continue
            total.values += size.values
            total.characters += size.characters
            if unclosed:
                parent = unclosed[-1][1]
                parent.levels = max(parent.levels, size.levels)
            if len(unclosed) + size.levels > MAX_DEPTH:
                raise _too_deep()
            if total.values > MAX_VALUES or total.characters > MAX_CHARACTERS:
                raise _too_large()


def _within_limits(value: Any) -> Any:
    """For JSON that YAML's parser stopped at, such as a file that is indented with tabs."""
    level, values = [value], 0
    for _ in range(MAX_DEPTH + 1):
        collections = [
            each.values() if isinstance(each, dict) else each for each in level if type(each) in (dict, list)
        ]
        level = [inner for collection in collections for inner in collection]
        values += len(level)
        if values > MAX_VALUES:
            raise _too_large()
        if not level:
            return value
    raise _too_deep()
