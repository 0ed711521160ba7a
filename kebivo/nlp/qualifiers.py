"""Whether one question is another with something added that narrows it: "sick leave", "for managers".

Qualifiers are endless, so none is listed. What can be listed is what doesn't narrow: courtesy, hedges, and the frame
around a question. An unknown word therefore keeps two questions apart, which hides neither.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import product

from kebivo.nlp.keywords import SMALL, root_of, tokens_of
from kebivo.nlp.near_misses import differ
from kebivo.nlp.spans import word_set

_COURTESY = (
    "pls plz thx ty kindly sorry apologies cheers regards dear guys folks anyone anybody someone somebody quick "
    "quickly urgently asap curious wonder appreciate mind u ur r"
)
_HEDGES = (
    "exactly precisely specifically actually basically simply honestly literally roughly approximately usually "
    "normally generally typically ordinarily properly correctly successfully officially possibly perhaps maybe even "
    "ever again anyway else too well very quite all altogether overall total somehow anywhere somewhere kind sort "
    "chance earth heck hell alright fine true best easiest right correct proper exact actual whether either "
    "something anything thing stuff around through over along down back off think seem"
)
_AT_HAND = (
    "current present presently existing latest nowadays moment usual normal typical general official "
    "company organisation organization firm employer employee staff people person his her he she"
)
_ASKING = (
    "say explain clarify confirm advise describe remind let learn understand figure find see ask question answer "
    "idea information info detail details guidance instructions advice policy rules guidelines method "
    "supposed meant permitted entitled eligible required try give put take offer offered provide provided obtain "
    "receive happen happens apply applies work works amount number cost costs long length duration time date not"
)
FRAME = SMALL | word_set(f"{_COURTESY} {_HEDGES} {_AT_HAND} {_ASKING}")
_QUESTION_WORDS = word_set("what whats how when where who which why whether if")
_RESTRICTING = word_set("for as during after before without if when while under near outside")
_PLACING = word_set("in on at with from by")
_SUBJECTS = word_set("i we you")
_AUXILIARIES = word_set("am is are was were do does did can could may must should will would")
_DETERMINERS = word_set("a an the my our your any this")
_SENTENCE_END = re.compile(r"[.?!]+(?:\s+|$)|\n")
_CLAUSE_END = re.compile(r"[,;:()]|\s[-\N{EN DASH}]\s|\N{EM DASH}|\bbut\b")
# They hold a word that would count anywhere else.
_IDIOMS = re.compile(
    r"\b(?:these days|in order(?= to)|(?:or not|last)(?=\W*$)|thanks in advance|if you don.?t mind|not (?:sure|clear)"
    r"|(?:do|ca|could)(?:n.?t| not|nnot) (?:know|understand|remember|find|figure|work)(?: it)?(?: out)?"
    r"(?= (?:how|what|when|where|who|which|if|whether|anything|the answer)\b|(?<=out)\W*$))\b",
    re.IGNORECASE,
)
# Not in "2 bags", "a 4 day week" or "tier 2".
_SHORTHAND = re.compile(r"(?<!\S)(?<!\ba )(?:b4\b|[24](?= (?!(?:hour|day|week|month|year)\b)[a-z]*[a-rt-z]\b))")
_SPELLED_OUT = {"2": "to", "4": "for", "b4": "before"}
_DATE_IN_STORY = re.compile(
    r"\b(?:(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|January|February|March|April|May|June|July|August|September"
    r"|October|November|December)\b(?=[^.?!]*[.!]\s.*\?)"
)
_WHO_ASKS = re.compile(r"\b(?:i['\N{RIGHT SINGLE QUOTATION MARK}]?m|i am|we are|i work as) an? ", re.IGNORECASE)
Words = tuple[str, ...]


def ask_different_things(one: str, other: str) -> bool:
    """As `differ`, but an added qualifier counts too, while idioms and "how 2 pay" don't."""
    one, other = _plain(one, beside=other), _plain(other, beside=one)
    return differ(one, other) or _narrows(one, other) or _narrows(other, one)


def _plain(question: str, *, beside: str) -> str:
    if not any(map(str.isdigit, beside)):
        question = _SHORTHAND.sub(lambda found: _SPELLED_OUT[found[0]], question)
    # When something happened is part of the story. In the question itself, a day or month still counts.
    return _DATE_IN_STORY.sub(lambda found: found[0].lower(), _IDIOMS.sub("", question))


def _narrows(longer: str, general: str) -> bool:
    whole, everything = _content(tokens_of(general)), _roots(tokens_of(general))
    for asked, said in product(_asking_parts(general, longer), _asking_parts(longer, general)):
        subject, added = _content(asked), _content(said) - everything
        lacking = subject - _roots(said)
        if not lacking and _who_asks(longer) - everything:
            return True
        # A sentence spells out what a few keywords leave unsaid, so there not every added word counts.
        is_alike = _is_sentence(asked) == _is_sentence(said) or len(everything) == 1
        if not lacking and added and is_alike and _is_within(asked, said):
            return True
        if subject != whole:  # the rest of it may say in other words what seems added
            continue
        if not lacking and (_describes(said, added, subject) or _restricts(said, added, _RESTRICTING | _PLACING)):
            return True
        is_reworded = is_alike and len(lacking) == 1 < min(len(subject), len(added))
        if is_reworded and _restricts(said, added, _RESTRICTING):
            return True
    return False


def _asking_parts(question: str, other: str) -> list[Words]:
    """Each sentence that speaks of what the other question does, less its asides and what leads up to it."""
    subject = _content(tokens_of(other))
    parts = [tuple(word for each in clauses for word in _asked_in(each, subject)) for clauses in _sentences(question)]
    return [part for part in parts if _content(part) & subject]


def _asked_in(clause: Words, subject: frozenset[str]) -> Words:
    if clause and clause[0] in _RESTRICTING | _PLACING:
        return clause if _content(clause) else ()
    first = next((n for n, word in enumerate(clause) if root_of(word) in subject), None)
    if first is None:
        return ()
    return clause[max((n for n in range(first) if clause[n] in _QUESTION_WORDS), default=0) :]


def _is_sentence(words: Words) -> bool:
    return not (_QUESTION_WORDS | _SUBJECTS | _AUXILIARIES).isdisjoint(words)


def _is_within(asked: Words, said: Words) -> bool:
    """The one is the other with words put in, so those were put in for a reason."""
    rest = iter(map(root_of, said))
    return all(root_of(word) in rest for word in asked if word not in _DETERMINERS | _SUBJECTS | _AUXILIARIES)


def _describes(said: Words, added: frozenset[str], subject: frozenset[str]) -> bool:
    """An added word stands just before one of the subject's, and not where a verb would."""
    return any(
        _content([word]) & added and _content([after]) & subject and before not in _SUBJECTS | {"to", "not"}
        for before, word, after in zip(("", *said), said, said[1:], strict=False)
    )


def _restricts(said: Words, added: frozenset[str], openings: frozenset[str]) -> bool:
    """A phrase such as "for my children" is added. "In my account" goes without saying."""
    opening, is_own = "", False
    for word in said:
        if _content([word]) & added and opening in openings and not (is_own and opening in _PLACING):
            return True
        is_own = word in ("my", "our", "your")
        if word not in _DETERMINERS:
            opening = word
    return False


@lru_cache(maxsize=20_000)
def _sentences(question: str) -> tuple[tuple[Words, ...], ...]:
    sentences = _SENTENCE_END.split(question)
    return tuple(tuple(tuple(tokens_of(clause)) for clause in _CLAUSE_END.split(each)) for each in sentences if each)


def _roots(words: Iterable[str]) -> frozenset[str]:
    return frozenset(map(root_of, words))


def _content(words: Iterable[str]) -> frozenset[str]:
    return _roots(word for word in words if word not in FRAME)


def _who_asks(question: str) -> frozenset[str]:
    """As in "I'm a contractor. Do I get a laptop?"."""
    found = _WHO_ASKS.search(question)
    return _content(tokens_of(question[found.end() :])[:2]) if found else frozenset()
