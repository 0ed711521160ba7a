"""The topic whose wordings a question is nearest to, on average. No Django."""

from collections.abc import Mapping
from uuid import UUID

import numpy as np

from kebivo.nlp.embeddings import Vectors

IN_TOPIC_AT = 0.45
"""A cosine. Below it, a question has no topic."""
SAME_WORDING_AT = 0.995


class Middles:
    def __init__(self, wordings: Mapping[UUID, Vectors]) -> None:
        self.ids, self.wordings = list(wordings), list(wordings.values())
        self.middles = np.stack([_middle(each) for each in self.wordings])

    def nearest(self, question: Vectors) -> UUID | None:
        """Topics are made of misses, so a miss's own wording would draw it in where an answered one stays out.

        It is left out, unless it is all that the topic has.
        """
        cosines = self.middles @ question
        best = int(cosines.argmax())
        is_other = self.wordings[best] @ question < SAME_WORDING_AT
        if is_other.any() and not is_other.all():
            cosines[best] = _middle(self.wordings[best][is_other]) @ question
        return self.ids[int(cosines.argmax())] if cosines.max() >= IN_TOPIC_AT else None


def _middle(vectors: Vectors) -> Vectors:
    total: Vectors = vectors.sum(axis=0)
    return total / (float(np.linalg.norm(total)) or 1)
