"""The block of YAML or TOML at the top of a note. Every value is kept as text, so `1.10` stays 1.10."""

import re
import tomllib
from dataclasses import dataclass, field
from typing import Any

import yaml

MAX_CHARACTERS = 100_000
MAX_DEPTH = 30
MAX_VALUES = 20_000
OTHER_NAMES = {
    "updated": (
        "last_updated",
        "lastupdated",
        "updated_at",
        "updated_on",
        "date_updated",
        "last_update",
        "modified",
        "last_modified",
        "lastmodified",
        "last_modified_at",
        "date_modified",
        "modified_at",
        "lastmod",
    ),
    "aliases": ("alias",),
    "owner": ("owners",),
}

_Parser = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_OPENING = re.compile(r"\s*?^(---|\+\+\+)[ \t]*\n", re.M)
_CLOSING = {"---": re.compile(r"^(?:---|\.\.\.)[ \t]*$", re.M), "+++": re.compile(r"^\+\+\+[ \t]*$", re.M)}
_STARTS_WITH_KEY = re.compile(r"""\s*["']?[\w -]{1,60}["']?[ \t]*[:=]""")
_WIKILINK = re.compile(r"\[\[([^\[\]\n]+)\]\]")


class _Invalid(Exception):
    def __init__(self, cause: str, line: int = 0) -> None:
        self.cause, self.line = cause, line


@dataclass
class FrontMatter:
    is_present: bool = False
    fields: dict[str, Any] | None = None
    """None unless the block could be read."""
    faults: list[str] = field(default_factory=list)
    wikilinks: list[tuple[int, str]] = field(default_factory=list)
    end: int = 0
    """Where the note's body starts."""


def field_name(key: str) -> str:
    return "_".join(key.lower().replace("-", " ").split())


def field_value(fields: dict[str, Any], name: str) -> Any:
    """By its own name or a usual other one. None when it is absent or empty."""
    if value := fields.get(name):
        return value
    for other in OTHER_NAMES.get(name, ()):
        if value := fields.get(other):
            return value
    return None


def read_front_matter(text: str) -> FrontMatter:
    if not (opening := _OPENING.match(text)):
        return FrontMatter()
    if not (closing := _CLOSING[opening[1]].search(text, opening.end())):
        if not _STARTS_WITH_KEY.match(text, opening.end()):
            return FrontMatter()  # a ruled line
        return FrontMatter(True, faults=[f"the block is not closed by a line of {opening[1]}"])
    block, first_line = text[opening.end() : closing.start()], opening[0].count("\n") + 1
    result = FrontMatter(True, end=closing.end())
    try:
        if len(block) > MAX_CHARACTERS:
            raise _Invalid(f"it has over {MAX_CHARACTERS:,} characters")
        value = _read_toml(block, result) if opening[1] == "+++" else _read_yaml(block, result)
    except _Invalid as error:
        place = f" on line {error.line + first_line - 1}" if error.line else ""
        result.faults.append(f"it can't be read: {error.cause}{place}")
        value = None
    if isinstance(value, dict):
        result.fields = value
    elif not _STARTS_WITH_KEY.match(block) and (isinstance(value, str | list)):
        return FrontMatter()  # prose between two ruled lines
    elif value is not None:
        result.faults.append("it is not a list of `name: value` lines")
    result.wikilinks = [(line + first_line, target) for line, target in result.wikilinks]
    return result


def _put(mapping: dict[str, Any], key: Any, value: Any, result: FrontMatter, *, is_top: bool) -> None:
    name = field_name(str(key)) if is_top else str(key)
    if name == "<<" and isinstance(value, dict):
        mapping.update({inner: each for inner, each in value.items() if inner not in mapping})
    elif mapping.setdefault(name, value) != value:
        result.faults.append(f"`{name}` is given twice, with different values")


def _read_yaml(block: str, result: FrontMatter) -> Any:
    try:
        return _YamlReader(block, result).document()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 0
        raise _Invalid(_cause_of(error, block), line) from error
    except yaml.YAMLError as error:
        raise _Invalid("it has a character that YAML doesn't allow") from error


def _cause_of(error: yaml.MarkedYAMLError, block: str) -> str:
    """The two commonest slips in an owner's words, and any other in the parser's."""
    if mark := error.problem_mark:
        line = block.split("\n")[min(mark.line, block.count("\n"))]
        if "\t" in line[: mark.column + 1]:
            return "a tab is used for indenting"
    if "mapping values are not allowed" in str(error.problem):
        return "a value with a colon in it needs quotes"
    return str(error.problem)


class _YamlReader:
    """Builds values from the parser's events, counting them as aliases would expand, so that a bomb stops early."""

    def __init__(self, block: str, result: FrontMatter) -> None:
        self.next_event, self.result = _Parser(block).get_event, result
        self.anchors: dict[str, tuple[Any, int]] = {}
        self.size = 0

    def document(self) -> Any:
        self.next_event()
        if isinstance(self.next_event(), yaml.StreamEndEvent):
            return {}
        value = self.value(self.next_event(), depth=0)
        # The document's end and what follows it, so that a fault after the last value is met too.
        self.next_event()
        self.next_event()
        return value

    def value(self, event: Any, *, depth: int) -> Any:
        before, kind = self.size, type(event)
        value: Any
        if kind is yaml.AliasEvent:
            if event.anchor not in self.anchors:
                raise _Invalid("a value that starts with * needs quotes", event.start_mark.line + 1)
            value, size = self.anchors[event.anchor]
            self.size += size
        elif kind is yaml.ScalarEvent:
            value = "" if not event.style and event.value in ("~", "null", "Null", "NULL") else event.value
            self.size += 1 + len(value) // 50  # a long text counts as several values
            if "[[" in value:
                self.result.wikilinks += [(event.start_mark.line, target) for target in _WIKILINK.findall(value)]
        else:
            value = self.collection(is_mapping=kind is yaml.MappingStartEvent, depth=depth + 1)
        if self.size > MAX_VALUES:
            raise _Invalid(f"it has over {MAX_VALUES:,} values, counting its aliases")
        if event.anchor and kind is not yaml.AliasEvent:
            self.anchors[event.anchor] = (value, self.size - before)
        return value

    def collection(self, *, is_mapping: bool, depth: int) -> Any:
        if depth > MAX_DEPTH:
            raise _Invalid(f"it is nested over {MAX_DEPTH} levels deep")
        self.size += 1
        items = []
        while not isinstance(event := self.next_event(), yaml.CollectionEndEvent):
            items.append(self.value(event, depth=depth))
        if not is_mapping:
            return items
        mapping: dict[str, Any] = {}
        # What << merges in comes last, since it only fills what the mapping's own keys leave.
        for key, value in sorted(zip(items[::2], items[1::2], strict=True), key=lambda pair: pair[0] == "<<"):
            _put(mapping, key, value, self.result, is_top=depth == 1)
        return mapping


def _read_toml(block: str, result: FrontMatter) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    try:
        for key, value in tomllib.loads(block, parse_float=str).items():
            _put(fields, key, _as_text(value, depth=1), result, is_top=True)
    except (ValueError, RecursionError) as error:
        cause, _, place = str(error).partition(" (at line ")
        raise _Invalid(f"bad TOML ({cause})", int(place.partition(",")[0] or 0)) from error
    for number, line in enumerate(block.split("\n")):
        for quoted in re.findall(r"\"[^\"]*\"|'[^']*'", line):
            result.wikilinks += [(number, target) for target in _WIKILINK.findall(quoted)]
    return fields


def _as_text(value: Any, *, depth: int) -> Any:
    if depth > MAX_DEPTH:
        raise _Invalid(f"it is nested over {MAX_DEPTH} levels deep")
    if isinstance(value, dict):
        return {key: _as_text(inner, depth=depth + 1) for key, inner in value.items()}
    if isinstance(value, list):
        return [_as_text(inner, depth=depth + 1) for inner in value]
    return str(value).lower() if isinstance(value, bool) else str(value)
