"""Signs that the wrong column was chosen. They only warn, since a file may really be like that."""

from collections.abc import Sequence

WEIGHED = 200
NOT_QUESTIONS = "Most of the questions look like ids, names or dates. Check which column is “The question”."
SWAPPED = "The replies look like questions, and the questions don't. Check that their columns aren't swapped."


def doubts_about(questions: Sequence[str], replies: Sequence[str] = ()) -> list[str]:
    if sum(map(_is_a_label, questions)) * 2 > len(questions):
        return [NOT_QUESTIONS]
    # An agent may end each reply with a question, but seldom says less than it is asked.
    are_shorter = sum(map(len, replies)) < sum(map(len, questions))
    return [SWAPPED] if are_shorter and _count_asking(replies) > 2 * _count_asking(questions) else []


def _is_a_label(text: str) -> bool:
    """Some scripts have no spaces, so one word is a sign only in plain letters."""
    is_one_word = text.isascii() and len(text.split()) == 1 and not text.endswith("?")
    return is_one_word or not any(map(str.isalpha, text))


def _count_asking(texts: Sequence[str]) -> int:
    return sum(text.rstrip().endswith(("?", "\uff1f", "\u061f")) for text in texts)
