"""Which few words of a question name its topic: those that its other questions share, and that mean the most."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from kebivo.lib.text import one_line
from kebivo.nlp.detectors.personal_data import masked
from kebivo.nlp.keywords import NEGATIONS, SMALL, stem_of
from kebivo.nlp.spans import word_set

if TYPE_CHECKING:
    from kebivo.nlp.embeddings import Vectors

LONGEST_READ = 400
LONGEST_NAME = 50
MOST_WORDS = 3
LEAST_FIT = 0.01
BY_LENGTH = {1: 0.0, 2: 0.13, 3: 0.11}
"""Two words make the best heading."""
SHARED = 0.5
AWKWARD = 0.12
_TOKEN = re.compile(r"\S*[•@/]\S*|(?i:per diem)\b|\w+(?:[-'’&]\w+)*|[^\w\s]")
_WORD = re.compile(r"(?=.*[^\W\d_]{2})[\w& -]+")
_FILLER = (
    SMALL
    | NEGATIONS
    | word_set(
        "he she him his her hers u ur us whom whose someone somebody anyone anybody everyone something anything "
        "everything nothing else other others another all both either neither few more most less least such own same "
        "after before during until til till since while because though although whether unless over off down back "
        "through between against within instead around near versus vs via across towards upon "
        "too very quite rather ever again always often soon ago today tomorrow yesterday next last long far "
        "two three four five six seven eight nine ten goes going went gone take takes taking took taken give gave "
        "put keep say says said told asked ask think thinking mean means happen happens used uses made makes"
    )
)
_VERB_OR_ADVERB = re.compile(r"\w\w[^e]ed$|\w{4}ly$")
_BEFORE_A_VERB = word_set("i we you they he she to can could will would should may must not")


class Phrase(NamedTuple):
    text: str
    words: tuple[str, ...]
    stems: tuple[str, ...]
    is_awkward: bool


class Subject(NamedTuple):
    text: str
    fit: float


def _is_content(token: str) -> bool:
    is_acronym = token.isupper() and token.lower() in ("it", "us")
    return bool(_WORD.fullmatch(token)) and len(token) < 25 and (is_acronym or token.lower() not in _FILLER)


def _is_awkward(tokens: list[str], start: int, end: int) -> bool:
    """It seems to begin or end with a verb, or to hold only the end of a name such as New York."""
    before = tokens[start - 1] if start else ""
    cuts_a_name = start > 1 and before.istitle() and tokens[start].istitle()
    return cuts_a_name or before.lower() in _BEFORE_A_VERB or bool(_VERB_OR_ADVERB.search(tokens[end - 1]))


@lru_cache(maxsize=20_000)
def phrases_of(question: str) -> tuple[Phrase, ...]:
    """Short runs of words that carry meaning. None holds what looks like personal data."""
    tokens = _TOKEN.findall(masked(question[: 2 * LONGEST_READ])[:LONGEST_READ])
    found = []
    for is_content, run in groupby(range(len(tokens)), key=lambda place: _is_content(tokens[place])):
        places = list(run) if is_content else []
        for start in places:
            for end in range(start + 1, min(start + MOST_WORDS, places[-1] + 1) + 1):
                text, words = " ".join(tokens[start:end]), tuple(map(str.lower, tokens[start:end]))
                found.append(Phrase(text, words, tuple(map(stem_of, words)), _is_awkward(tokens, start, end)))
    return tuple(each for each in found if len(each.text) <= LONGEST_NAME)


def _as_heading(text: str) -> str:
    return text[0].upper() + text[1:] if text.partition(" ")[0].islower() else text


def plain_subject(question: str) -> str:
    """With no model: its longest phrase, or else how it begins."""
    if phrases := phrases_of(question):
        return _as_heading(max(phrases, key=lambda each: (not each.is_awkward, len(each.text))).text)
    return one_line(masked(question[: 2 * LONGEST_READ]), 30)


def words_of(questions: Iterable[str]) -> set[str]:
    return {word for question in questions for each in phrases_of(question) for word in each.words}


def _repeats(phrase: Phrase, uses: Counter[tuple[str, ...]]) -> int:
    """A phrase in common use counts as often as its commonest word, so that "sick leave" can beat "sick"."""
    own, of_a_word = uses[phrase.stems], max(uses[stem,] for stem in phrase.stems)
    return max((of_a_word if own >= max(2, of_a_word / 5) else own) - 1, 0)


def subjects_of(
    questions: Sequence[str], *, sample: Sequence[str], meaning: "Vectors", vector_of: "Callable[[str], Vectors]"
) -> list[Subject]:
    """For each question, its own best name for the topic of which `sample` is typical and `meaning` the mean vector."""
    uses = Counter(stems for question in sample for stems in {each.stems for each in phrases_of(question)})

    @cache
    def fit(phrase: Phrase) -> float:
        vector = sum(map(vector_of, phrase.words), 0 * meaning)
        closeness = float(vector @ meaning) / float((vector @ vector) * (meaning @ meaning)) ** 0.5
        shared = (_repeats(phrase, uses) / len(sample)) ** 0.5
        score = closeness + SHARED * shared + BY_LENGTH[len(phrase.stems)] - AWKWARD * phrase.is_awkward
        return round(max(score, LEAST_FIT), 3)

    subjects = []
    for question in questions:
        best = max(phrases_of(question), key=fit, default=None)
        subjects.append(
            Subject(_as_heading(best.text), fit(best)) if best else Subject(plain_subject(question), LEAST_FIT)
        )
    return subjects
