"""Patterns that people write. RE2 runs them in time proportional to the text, whatever the pattern."""

from functools import lru_cache
from typing import Any

import re2

from kebivo.lib.errors import Refusal
from kebivo.nlp.spans import Span, plain_quotes

LONGEST_PATTERN = 5_000
MOST_MATCHES = 50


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


def phrase_pattern(phrase: str) -> str:
    """Matches the words as typed, whole, with any spacing."""
    phrase = phrase.strip()
    return _edge(phrase[0]) + r"\s+".join(map(re2.escape, phrase.split())) + _edge(phrase[-1])


def _edge(char: str) -> str:
    """RE2 knows word boundaries only beside ASCII letters and digits."""
    return r"\b" if char.isascii() and char.isalnum() else ""


def contains(text: str, value: str) -> bool:
    """In any letter case, spacing and style of quotes."""
    text, value = (" ".join(plain_quotes(each).casefold().split()) for each in (text, value))
    return value in text


def find_any(lines: str, text: str, *, are_patterns: bool) -> list[Span]:
    """Where any of the phrases or patterns on these lines is found, in any letter case."""
    return [span for span in find_pattern(_any_of(lines, are_patterns), text, "i") if span.end > span.start]


@lru_cache(maxsize=500)
def _any_of(lines: str, are_patterns: bool) -> str:
    wanted = [plain_quotes(line.strip()) for line in lines.splitlines() if line.strip()]
    return "|".join(f"(?:{line})" if are_patterns else phrase_pattern(line) for line in wanted)
