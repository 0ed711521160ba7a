"""What is compared, and what is found."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from kebivo.nlp.embeddings import Vectors


class Embedder(Protocol):
    def embed(self, texts: Sequence[str]) -> Vectors: ...

    def __hash__(self) -> int: ...


class Passage(Protocol):
    """Part of a note, with a line for each paragraph, list item or table row."""

    @property
    def title(self) -> str: ...

    @property
    def heading(self) -> str: ...

    @property
    def text(self) -> str: ...


class Claim(NamedTuple):
    """An agent's reply with the user's question, or a note's passage with its title and heading."""

    text: str
    question: str = ""
    title: str = ""
    heading: str = ""


class Case(NamedTuple):
    claim: Claim
    passages: Sequence[Passage]
    """The best first. Give six or more, since one that agrees with the claim is what clears it."""


class Contradiction(NamedTuple):
    passage: int
    """Its place among the case's passages."""
    claimed: str
    """The claim's sentence."""
    stated: str
    """The passage's sentence."""
    kind: str
    """What differs: "amount", "duration", "date", "day", "time of day" or "yes or no"."""
    claimed_value: str
    stated_value: str
    """The words that differ, such as "20 days" and "25 days", or just "yes" and "no"."""
