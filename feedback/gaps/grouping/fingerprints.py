import hashlib

from kebivo.nlp.normalisation import normalise

VERSION = 1
"""Of `normalise` and the digest. Stored fingerprints name the version that made them."""


def fingerprint(event_type: str, question: str) -> str:
    return hashlib.sha256(f"{event_type}\n{normalise(question)}".encode()).hexdigest()


NO_MODEL = "-"
"""In place of a model's name, on the wordings of corrections: those are never grouped by meaning."""
