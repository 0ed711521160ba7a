"""YAML that people write by hand, read without YAML 1.1's surprises: `no`, `05:00` and `1.10` stay text."""

import json
import re
from typing import Any

import yaml

from kebivo.lib.errors import Refusal

MAX_VALUES = 200_000
MAX_DEPTH = 50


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
    """JSON is read too. Raises Refusal with the line and the cause."""
    try:
        if text.lstrip().startswith("{"):
            try:
                return json.loads(text)
            except ValueError:
                pass  # YAML's own braces
        loader = _Loader(text)
        if (root := loader.get_single_node()) is None:
            return None
        _check_size(root)
        return loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        place = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise Refusal(f"{place}{error.problem}") from error
    except (yaml.YAMLError, ValueError) as error:
        raise Refusal(str(error).partition("\n")[0]) from error
    except RecursionError as error:
        raise Refusal("it is nested too deeply") from error


def _check_size(root: yaml.Node) -> None:
    """Counts values as aliases would expand them, before anything is expanded."""
    waiting, seen = [(root, 1)], 0
    while waiting:
        node, depth = waiting.pop()
        if isinstance(node, yaml.CollectionNode):
            inner = node.value
            if isinstance(node, yaml.MappingNode):
                inner = [part for pair in node.value for part in pair]
            waiting += [(part, depth + 1) for part in inner]
            seen += len(inner)
        if seen > MAX_VALUES or depth > MAX_DEPTH:
            raise Refusal(f"it has more than {MAX_VALUES:,} values or {MAX_DEPTH} levels, counting its aliases")
