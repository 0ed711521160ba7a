"""From the file to plain values, with `${NAME}` filled in."""

import os
import re
from pathlib import Path
from typing import Any

from kebivo.lib.encoding import NotText, decode
from kebivo.lib.errors import Refusal
from kebivo.lib.yaml_files import parse_yaml

MAX_BYTES = 5 * 1024 * 1024


def read_setup(path: Path) -> Any:
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise Refusal("It is over 5 MB.")
    try:
        setup = parse_yaml(decode(data))
    except NotText as error:
        raise Refusal(f"It {error}.") from error
    if setup is None:
        raise Refusal("It is empty, or has only comments.")
    return _filled_in(setup or {})


def _filled_in(value: Any) -> Any:
    """After parsing, so that a variable's value can't change the file's structure."""
    if isinstance(value, dict):
        return {key: _filled_in(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_filled_in(inner) for inner in value]
    if not isinstance(value, str):
        return value
    if re.search(r"[\x00\ud800-\udfff]", value):
        raise Refusal("A value holds a NUL or half a character.")
    return re.sub(r"\$(\$?)\{(\w+)\}", _variable, value)


def _variable(match: re.Match[str]) -> str:
    escape, name = match.groups()
    if escape:  # `$${NAME}` stands for the text `${NAME}`
        return "${" + name + "}"
    if name not in os.environ:
        raise Refusal(f"The environment variable {name} is not set.")
    return os.environ[name]
