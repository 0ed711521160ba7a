"""The table of converters. A file's ending chooses one."""

from collections.abc import Callable
from typing import NamedTuple

from kebivo.lib.encoding import decode


class Converter(NamedTuple):
    endings: tuple[str, ...]
    to_markdown: Callable[[bytes], str]
    """Raises NotText. Every format becomes Markdown, so one parser finds the links, anchors and passages of all."""


MARKDOWN = Converter((".md", ".markdown", ".mdx"), decode)
CONVERTERS = [MARKDOWN]
NOTE_ENDINGS = tuple(ending for converter in CONVERTERS for ending in converter.endings)


def is_note_name(path: str) -> bool:
    return path.lower().endswith(NOTE_ENDINGS)


def is_markdown_name(path: str) -> bool:
    return path.lower().endswith(MARKDOWN.endings)


def converter_for(path: str) -> Converter | None:
    name = path.lower()
    return next((converter for converter in CONVERTERS if name.endswith(converter.endings)), None)
