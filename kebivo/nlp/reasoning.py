"""Some models write their reasoning into the reply's own text, before the answer."""

import re

_LEADING = re.compile(r"(?:\s*<(think|thinking|thought|reasoning)>.*?</\1>)+", re.S | re.I)
_OPENING = re.compile(r"\s*<(?:think|thinking|thought|reasoning)>", re.I)
# Some chat templates put the opening tag in the prompt, so that only the closing one comes back.
_LONE_CLOSING = re.compile(r"(?<![`\"'])</think>")


def answer_in(text: str) -> str:
    """Empty if the model never finished reasoning."""
    if block := _LEADING.match(text):
        text = text[block.end() :]
    if _OPENING.match(text):
        return ""
    closing = _LONE_CLOSING.search(text)
    if closing and "<think>" not in text[: closing.start()]:
        return text[closing.end() :]
    return text
