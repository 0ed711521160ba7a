"""Reads generators' config files without running them. A script gives up only the values that it spells out."""

import json
import re
import tomllib
from collections.abc import Iterator
from typing import Any

import yaml

MAX_CHARACTERS = 500_000
_STRING = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+"|`[^`]*+`"""
_STRING_OR_COMMENT = re.compile(rf"({_STRING})|//[^\n]*|/\*.*?(?:\*/|\Z)", re.S)
_STRING_OR_BRACE = re.compile(rf"{_STRING}|[{{}}]")


class BadConfig(Exception):
    pass


def parse_config(name: str, text: str) -> dict[str, Any]:
    """TOML, JSON or YAML, by the file's name. YAML's tags are ignored, so `!!python/name` is only text."""
    if len(text) > MAX_CHARACTERS:
        raise BadConfig(f"it has over {MAX_CHARACTERS:,} characters")
    try:
        if name.endswith(".toml"):
            return tomllib.loads(text)
        return mapping(json.loads(text) if name.endswith(".json") else yaml.load(text, yaml.BaseLoader))
    except (ValueError, yaml.YAMLError, RecursionError) as error:
        raise BadConfig(" ".join(str(error).split())[:200]) from error


def mapping(value: Any) -> dict[str, Any]:
    """A config may hold anything anywhere, so these three give nothing for a value of another type."""
    return value if isinstance(value, dict) else {}


def items(value: Any) -> list[Any]:
    if isinstance(value, list):
        return value
    return [value] if value else []


def string(value: Any) -> str:
    return value.strip() if isinstance(value, str) else ""


def strings(value: Any) -> list[str]:
    return [text for each in items(value) if (text := string(each))]


def is_on(value: Any) -> bool:
    return value is True or string(value).lower() in ("true", "yes", "on")


def is_off(value: Any) -> bool:
    return value is False or string(value).lower() in ("false", "no", "off")


def named(value: Any) -> dict[str, dict[str, Any]]:
    """Plugins or collections with their options, from a mapping, or from a list of names and small mappings."""
    found: dict[str, dict[str, Any]] = {}
    for each in items(value):
        options = {each: {}} if isinstance(each, str) else mapping(each)
        found |= {name: mapping(inner) for name, inner in options.items()}
    return found


class Script:
    """JavaScript or TypeScript, or one object in it."""

    def __init__(self, text: str) -> None:
        self.text = _STRING_OR_COMMENT.sub(lambda found: found[1] or "", text[:MAX_CHARACTERS])

    def values(self, key: str) -> list[str]:
        """Each plain string that is given for the key, alone or in a list."""
        given = re.findall(rf"""\b{key}["']?\s*[:=]\s*({_STRING}|\[[^\[\]]*\])""", self.text)
        return [text[1:-1] for each in given for text in re.findall(_STRING, each) if "${" not in text]

    def value(self, key: str, default: str = "") -> str:
        return next(iter(self.values(key)), default)

    def pairs(self) -> list[tuple[str, str]]:
        """Each `'key': 'value'`."""
        return [(a[1:-1], b[1:-1]) for a, b in re.findall(rf"({_STRING})\s*:\s*({_STRING})", self.text)]

    def objects_after(self, pattern: str) -> Iterator["Script"]:
        """The object that follows each match, without the objects inside it."""
        for found in list(re.finditer(rf"(?:{pattern})[\s(]*\{{", self.text))[:100]:
            depth, start, parts = 1, found.end(), []
            for token in _STRING_OR_BRACE.finditer(self.text, found.end()):
                if token[0] in "{}":
                    if depth == 1:
                        parts.append(self.text[start : token.start()])
                    depth, start = depth + (1 if token[0] == "{" else -1), token.end()
                    if not depth:
                        break
            yield Script("".join(parts))
