"""What in a question names its topic: a phrase that the other questions share, or else the question itself."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from itertools import groupby
from math import sqrt
from typing import TYPE_CHECKING, NamedTuple

from kebivo.lib.text import one_line
from kebivo.nlp.detectors.personal_data import masked
from kebivo.nlp.keywords import NEGATIONS, SMALL, stem_of
from kebivo.nlp.spans import word_set

if TYPE_CHECKING:
    from kebivo.nlp.embeddings import Vectors

LONGEST_READ = 400
LONGEST_PHRASE = 50
LONGEST_QUESTION = 78
MOST_WORDS = 3
LEAST_FIT = 0.01
BY_LENGTH = {1: 0.0, 2: 0.13, 3: 0.11}
"""Two words make the best heading."""
SHARED = 0.5
ALONE_AS_NAME, ALONE_AS_WORD = 3, 10
"""How many questions must share a lone word: one such as "VPN" or "Slack", and any other."""
LEGIBLE = 0.3
GOOD_PHRASE = 2
"""Puts it above any whole question."""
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
_SENTENCE_END = re.compile(r"[.?!] (?=[A-Z])")
_REFERS_BACK = re.compile(r"\b(?:it|this|that|they|them|those)\b|\bthere\W*$")
_BEFORE_A_VERB = word_set("i we you they he she to can could will would should may must not")


class Phrase(NamedTuple):
    text: str
    words: tuple[str, ...]
    stems: tuple[str, ...]
    is_awkward: bool
    is_name: bool


class Subject(NamedTuple):
    text: str
    fit: float


def _is_content(token: str) -> bool:
    is_acronym = token.isupper() and token.lower() in ("it", "us")
    return bool(_WORD.fullmatch(token)) and len(token) < 25 and (is_acronym or token.lower() not in _FILLER)


def _is_inside(tokens: list[str], place: int) -> bool:
    """Of a sentence, where a capital letter marks a name."""
    return place > 0 and tokens[place - 1] not in ".?!"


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
                stems, is_name = tuple(map(stem_of, words)), not text[0 if _is_inside(tokens, start) else 1 :].islower()
                found.append(Phrase(text, words, stems, _is_awkward(tokens, start, end), is_name))
    return tuple(each for each in found if len(each.text) <= LONGEST_PHRASE)


def _as_heading(text: str) -> str:
    return text[:1].upper() + text[1:] if text.partition(" ")[0].islower() else text


def plain_subject(question: str) -> str:
    """The question itself, or as many of its words as fit."""
    text = one_line(masked(question[: 2 * LONGEST_READ]), LONGEST_READ)
    if len(text) > LONGEST_QUESTION:
        text = (text[:LONGEST_QUESTION].rpartition(" ")[0] or text[: LONGEST_QUESTION - 1]).rstrip(".,;: ") + "…"
    return _as_heading(text)


def _excerpts(question: str) -> list[str]:
    """A long question may come to its subject only in a later sentence, which must be clear on its own."""
    text = one_line(masked(question[: 2 * LONGEST_READ]), LONGEST_READ)
    later = [found.end() for found in _SENTENCE_END.finditer(text)] if len(text) > LONGEST_QUESTION else []
    return [plain_subject(text[start:]) for start in (0, *later) if not (start and _REFERS_BACK.search(text, start))]


def words_of(questions: Iterable[str]) -> set[str]:
    return {word for question in questions for each in phrases_of(question) for word in each.words}


def _repeats(phrase: Phrase, uses: Counter[tuple[str, ...]]) -> int:
    """A phrase in common use counts as often as its commonest word, so that "sick leave" can beat "sick"."""
    own, of_a_word = uses[phrase.stems], max(uses[stem,] for stem in phrase.stems)
    return max((of_a_word if own >= max(2, of_a_word / 5) else own) - 1, 0)


def _is_good(phrase: Phrase, uses: Counter[tuple[str, ...]], questions: int) -> bool:
    """A lone word is vague ("Cost", "Day") unless many share it, and so are words that only one question has."""
    if len(phrase.stems) > 1:
        return uses[phrase.stems] >= max(2, questions / 5) and not phrase.is_awkward
    return uses[phrase.stems] >= max(ALONE_AS_NAME if phrase.is_name else ALONE_AS_WORD, questions * 2 / 3)


def _legibility(question: str) -> float:
    """Up to 1, for a whole sentence that is short."""
    is_sentence = question[:1].isupper() and question.endswith("?")
    return (is_sentence + (len(question) <= LONGEST_QUESTION) * 2 + (len(question) <= LONGEST_PHRASE)) / 4


def subjects_of(
    questions: Sequence[str], *, sample: Sequence[str], meaning: "Vectors", vector_of: "Callable[[str], Vectors]"
) -> list[Subject]:
    """For each question, its own best name for the topic of which `sample` is typical and `meaning` the mean vector."""
    uses = Counter(stems for question in sample for stems in {each.stems for each in phrases_of(question)})

    def closeness(words: Iterable[str]) -> float:
        vector = sum(map(vector_of, words), 0 * meaning)
        return float(vector @ meaning) / (sqrt((vector @ vector) * (meaning @ meaning)) or 1)

    @cache
    def fit(phrase: Phrase) -> float:
        shared = sqrt(_repeats(phrase, uses) / len(sample))
        return closeness(phrase.words) + SHARED * shared + BY_LENGTH[len(phrase.stems)]

    shared = {each.stems for question in sample for each in phrases_of(question) if _is_good(each, uses, len(sample))}
    shared = {stems for stems in shared if len(stems) > 1} or shared  # never "Sick" beside "Sick leave"

    def subject(question: str) -> Subject:
        if good := [each for each in phrases_of(question) if each.stems in shared]:
            best = max(good, key=fit)
            return Subject(_as_heading(best.text), round(GOOD_PHRASE + fit(best), 3))
        words = words_of([question])
        near = {text: closeness(sorted(words & words_of([text]))) for text in _excerpts(question)}
        text = max(near, key=near.__getitem__)
        return Subject(text, round(max(near[text] + LEGIBLE * _legibility(question), LEAST_FIT), 3))

    return [subject(question) for question in questions]
