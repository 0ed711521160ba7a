"""Refuses a test file that is valid YAML, but that YAML reads as something else than its writer meant."""

import re
from itertools import pairwise

import yaml

from kebivo.lib.errors import Refusal

_TEXT_KEY = re.compile(r"question|judge|must.(?:not.)?(?:contain|match)|must.cite", re.I)
# "ticket #4" or "ticket # 4?", but not "25 days  # as of 2026".
_NO_COMMENT = re.compile(r"[ \t]+(#(?:[^\s#]| \d+\?)\S*)")


def refuse_misreadings(text: str) -> None:
    try:
        root = yaml.compose(text, yaml.SafeLoader)
    except yaml.YAMLError:
        return  # JSON that isn't YAML, in which all text is quoted
    if not isinstance(root, yaml.MappingNode):
        return
    for key, value in root.value:
        if not _TEXT_KEY.fullmatch(str(key.value)):
            continue
        items = value.value if isinstance(value, yaml.SequenceNode) else [value]
        for item in filter(_is_unquoted, items):
            if cut := _NO_COMMENT.match(text, item.end_mark.index):
                raise _refusal(item, f"“{cut[1]}” and the rest of the line would be taken for a comment")
        for first, second in pairwise(items):
            if _is_unquoted(first) and _is_unquoted(second) and re.match(r"\d,\d", text[first.end_mark.index - 1 :]):
                raise _refusal(first, f"“{first.value},{second.value}” would be split at its comma")


def _is_unquoted(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and node.style is None


def _refusal(node: yaml.Node, cause: str) -> Refusal:
    return Refusal(f"line {node.end_mark.line + 1}: {cause}. Put the whole text in quotes.")
