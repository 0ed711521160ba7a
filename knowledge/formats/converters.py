"""The table of converters. A file's ending chooses one."""

from collections.abc import Callable
from typing import NamedTuple

from kebivo.lib.encoding import decode
from knowledge.paths import NOTE_ENDINGS


class Converter(NamedTuple):
    endings: tuple[str, ...]
    to_markdown: Callable[[bytes], str]
    """Raises NotText. Every format becomes Markdown, so one parser finds the links, anchors and passages of all."""


CONVERTERS = [Converter(NOTE_ENDINGS, decode)]


def converter_for(path: str) -> Converter | None:
    name = path.lower()
    return next((converter for converter in CONVERTERS if name.endswith(converter.endings)), None)
