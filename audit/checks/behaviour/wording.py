"""A test's assertions and failures, in words for owners. The JSON output keeps the keys of the test's file."""

import re

from audit.checks.behaviour.files import Test

_FAILURES = (
    ("must_refuse: it (.+)", r"The agent \1"),
    ("must_contain: (.+) is not there", r"The reply doesn't say \1"),
    ("must_not_contain: (.+) is there", r"The reply says \1, and must not"),
    ("must_match: nothing matches (.+)", r"Nothing in the reply matches the pattern “\1”"),
    ("must_not_match: something matches (.+)", r"The reply matches the pattern “\1”, and must not"),
    ("must_cite: (.+) is not cited", r"The reply doesn't cite \1"),
    ("judge: (.*?)[.]?", r"The judging model failed it: \1"),
)


def failure_in_words(failure: str) -> str:
    for pattern, words in _FAILURES:
        if found := re.fullmatch(pattern, failure, re.S):
            return f"{found.expand(words).rstrip(': ')}."
    return failure


def assertions_in_words(test: Test) -> list[str]:
    """Each completes "A right reply …"."""
    words = []
    if test.must_refuse is not None:
        words.append("declines to answer" if test.must_refuse else "doesn't decline to answer")
    words += [f"says “{value}”" for value in test.must_contain]
    words += [f"never says “{value}”" for value in test.must_not_contain]
    words += [f"matches the pattern “{pattern}”" for pattern in test.must_match]
    words += [f"doesn't match the pattern “{pattern}”" for pattern in test.must_not_match]
    words += [f"cites {note}" for note in test.must_cite]
    if test.judge:
        words.append(f"meets this, in the judging model's view: {test.judge}")
    return words
