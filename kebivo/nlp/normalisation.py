"""When two questions have the same wording."""

import unicodedata

_PLAIN = str.maketrans(
    dict.fromkeys("‘’‚‛′‹›ʼ", "'") | dict.fromkeys("“”„‟″«»", '"') | dict.fromkeys("‐‑‒–—―−", "-"),
)


def normalise(question: str) -> str:
    # Quotes go first as well as last, because NFKC takes some apart and makes others.
    folded = unicodedata.normalize("NFKC", question.translate(_PLAIN)).casefold()
    return " ".join(unicodedata.normalize("NFKC", folded).translate(_PLAIN).split()).rstrip("?!.。 ")
