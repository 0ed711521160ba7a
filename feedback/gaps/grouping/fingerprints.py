import hashlib

from kebivo.nlp.normalisation import normalise, normalise_typography

VERSION = 2
"""Of `normalise` and the digest. Stored fingerprints name the version that made them."""
VERSIONS = (1, VERSION)
"""The two give one digest for most questions."""


def fingerprint(event_type: str, question: str) -> str:
    return _digest(event_type, normalise(question))


def first_fingerprint(event_type: str, question: str) -> str:
    """As version 1 makes it. A wording keeps that where its text has been dropped, or another has its new digest."""
    return _digest(event_type, normalise_typography(question))


def _digest(event_type: str, wording: str) -> str:
    return hashlib.sha256(f"{event_type}\n{wording}".encode()).hexdigest()


NO_MODEL = "-"
"""In place of a model's name, on the wordings of corrections: those are never grouped by meaning."""
