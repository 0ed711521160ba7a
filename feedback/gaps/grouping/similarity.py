"""Whether a new wording means the same as a group. Each kind of model has its own rule, as its cosines are its own."""

from collections.abc import Callable, Iterable, Sequence
from math import log
from statistics import fmean
from typing import NamedTuple
from uuid import UUID

from kebivo.nlp.near_misses import features
from kebivo.nlp.qualifiers import ask_different_things

LONGEST_COMPARED = 600
"""The model reads only the start of a longer question, so it can't tell two of them apart."""

# For a sentence model.
JOINS_AT = 0.80
LEAD_AT = 0.68
"""Of the group's first wording, so that a chain of rewordings can't drift to another question."""
ALIKE_AT = 0.65
NEIGHBOURS = 5

# For the question model.
SAME_AT = 0.92
"""With one wording, however far that is from the others, as it may be after a person's merge."""
SURE_AT = 0.765
LIKELY_AT = 0.65
LENGTHS_ALLOWANCE = 0.12
"""A story and a few keywords that ask the same are further apart than two questions of one length."""
SHARED_WORDS_DOUBT = 0.03
"""For each word in common, which raises the cosine whatever is asked about it."""
RIVALS, RIVALS_MARGIN = 3, 0.15


class Neighbour(NamedTuple):
    question: str
    cosine: float


class Candidate(NamedTuple):
    group_id: UUID
    closest: Neighbour
    wordings: Sequence[Neighbour]
    """The group's first few, from its lead on."""
    rivals: Sequence[float]
    """The cosines with other groups' wordings, the highest first."""


def _fits_lead(question: str, group: Candidate) -> bool:
    return group.wordings[0].cosine >= LEAD_AT


def _fits_on_average(question: str, group: Candidate) -> bool:
    cosine = fmean(each.cosine for each in group.wordings)
    return group.closest.cosine >= SAME_AT or cosine >= SURE_AT or _stands_out(question, group, cosine)


def _stands_out(question: str, group: Candidate, cosine: float) -> bool:
    """Where people ask many things about one subject, being fairly close to one of them says little."""
    if len(group.rivals) >= RIVALS and cosine < group.rivals[RIVALS - 1] + RIVALS_MARGIN:
        return False
    return cosine >= fmean(_likely_at(question, each.question) for each in group.wordings)


def _likely_at(one: str, other: str) -> float:
    shorter, longer = sorted(max(len(each.split()), 1) for each in (one, other))
    shared = features(one).subject & features(other).subject
    return LIKELY_AT - LENGTHS_ALLOWANCE * log(longer / shorter) + SHARED_WORDS_DOUBT * len(shared)


class Thresholds(NamedTuple):
    fits: Callable[[str, Candidate], bool]
    neighbours: int
    near_at: float
    """A wording that is further off is not looked at."""
    joins_from: float
    """The least cosine with a group's closest wording."""
    alike_at: float
    """From here a group is offered to the owner as similar."""
    second_opinion: float
    """The sentence model's share in a cosine."""


SENTENCE_MODELS = Thresholds(
    _fits_lead, NEIGHBOURS, near_at=ALIKE_AT, joins_from=JOINS_AT, alike_at=ALIKE_AT, second_opinion=1.0
)
QUESTION_MODELS = Thresholds(_fits_on_average, 12, near_at=0.40, joins_from=0.55, alike_at=0.60, second_opinion=0.15)


def group_to_join(question: str, candidates: Iterable[Candidate], thresholds: Thresholds) -> UUID | None:
    """The candidates come closest first."""
    for each in candidates:
        is_short = max(len(question), len(each.closest.question)) <= LONGEST_COMPARED
        is_close = is_short and each.closest.cosine >= thresholds.joins_from and thresholds.fits(question, each)
        if is_close and not _asks_something_else(question, each):
            return each.group_id
    return None


def _asks_something_else(question: str, group: Candidate) -> bool:
    return any(ask_different_things(question, each.question) for each in {group.closest, group.wordings[0]})
