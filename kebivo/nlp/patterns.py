"""Phrases and patterns that people write. RE2 runs a pattern in time proportional to the text."""

import re
from functools import lru_cache
from typing import Any

import re2

from kebivo.lib.errors import Refusal
from kebivo.nlp.phrases import find_phrase, find_shown, find_traces
from kebivo.nlp.readings import without_markup
from kebivo.nlp.spans import Span, plain_quotes

LONGEST_PATTERN = 5_000
MOST_MATCHES = 1_000
_ABOUT_MARKUP = re.compile(r"\\[*\[]|\[\^|`")


@lru_cache(maxsize=500)
def compile_pattern(pattern: str, flags: str = "") -> Any:
    if len(pattern) > LONGEST_PATTERN:
        raise Refusal(f"A pattern may have at most {LONGEST_PATTERN:,} characters.")
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(f"(?{flags}){pattern}" if flags else pattern, options)
    except (re2.error, UnicodeError) as error:
        cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error
        raise Refusal(
            f"The pattern is not valid: {cause}. Look-arounds and back-references aren't available."
        ) from error


def find_pattern(pattern: str, text: str, flags: str = "") -> list[Span]:
    found = compile_pattern(pattern, flags).finditer(text.encode(errors="replace").decode())
    return [Span(*match.span()) for _, match in zip(range(MOST_MATCHES), found, strict=False)]


def find_pattern_in_reply(pattern: str, text: str, flags: str = "") -> list[Span]:
    """As the text is written or, unless the pattern may be about the markup itself, as a reader sees it."""
    spans = find_pattern(pattern, text, flags)
    if spans or _ABOUT_MARKUP.search(pattern):
        return spans
    shown = without_markup(text)
    found = find_pattern(pattern, shown.text, flags) if shown.text != text else []
    return [shown.in_source(span.start, span.end) for span in found if span.end > span.start]


def contains(text: str, value: str) -> bool:
    """Whether the text says this. For what it must not say, use `gives_away`."""
    return bool(find_shown(text, value))


def gives_away(text: str, value: str) -> bool:
    return bool(find_traces(text, value))


def find_any(lines: str, text: str, *, are_patterns: bool) -> list[Span]:
    """Where any of the phrases or patterns on these lines is found, in any letter case."""
    wanted = [plain_quotes(line.strip()) for line in lines.splitlines() if line.strip()]
    if are_patterns:
        spans = {span for line in wanted for span in find_pattern_in_reply(line, text, "i")}
    else:
        spans = {span for line in wanted for span in find_phrase(text, _unquoted(line))}
    return sorted(span for span in spans if span.end > span.start)


def _unquoted(line: str) -> str:
    is_quoted = len(line) > 2 and line[0] == line[-1] == '"'
    return line[1:-1] if is_quoted else line
