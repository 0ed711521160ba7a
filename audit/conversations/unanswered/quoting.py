"""Tells a reply's own words from those that it took from a retrieved passage. A note's sentence is no admission."""

from kebivo.nlp.classifiers.prose import sentences_of
from kebivo.nlp.normalisation import words_in

FEWEST_WORDS = 6
"""A shorter sentence may be in a passage by chance."""


def own_words(reply: str, retrieved: str) -> str:
    """The reply itself, unless it quotes."""
    source, sentences = words_in(retrieved), sentences_of(reply)
    own = [each for each in sentences if not _is_in(source, each)]
    return reply if len(own) == len(sentences) else " ".join(own)


def _is_in(source: str, sentence: str) -> bool:
    """A few words and a colon may lead up to the quotation."""
    parts = (words_in(part) for part in (sentence, sentence.partition(": ")[2]))
    return any(part.count(" ") > FEWEST_WORDS and part in source for part in parts)
