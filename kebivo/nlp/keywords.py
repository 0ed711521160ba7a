"""The words that carry a sentence's subject, each in one form."""

import re
from functools import lru_cache

from snowballstemmer import stemmer

from kebivo.nlp.normalisation import normalise
from kebivo.nlp.spans import word_set

_STEMMER = stemmer("english")
_TOKEN = re.compile(r"\w+(?:[.']\w+)*")
NEGATIONS = word_set("not no never without cannot cant dont doesnt didnt isnt wasnt wont hasnt havent arent non unable")
SMALL = word_set(
    "a an the i me my mine we us our you your it its they them their this that these those there here is are was were "
    "be been being am do does did done doing have has had having can could may might must shall should will would to "
    "of for in on at by with from about as into onto under and or but so if than then what whats which who how when "
    "where why please hi hello hey thanks thank any some way ways possible able need needs needed want wanted like "
    "know tell help go "
    "get gets got getting just also still yet really currently already now ok okay im ive id each per every process "
    "procedure steps option available allowed wondering question up out make use using one much many"
)
SYNONYMS = [
    "change update edit modify alter amend",
    "add invite",
    "buy purchase bought",
    "delete remove erase close terminate",
    "cost price fee charge pricing",
    "keep kept retain retention store",
    "colleague teammate coworker member",
    "employee staff worker",
    "find locate see view check show",
    "contact reach",
    "submit file send sent",
    "book reserve",
    "holiday vacation leave pto",
    "cover include",
    "ship deliver delivery shipping",
    "start begin",
    "enable activate",
    "disable deactivate",
    "pay paid payment",
    "accept take support",
    "max maximum limit cap",
    "min minimum",
    "request ask apply",
    "login log sign signin",
    "fix repair solve resolve",
    "receive arrive come came",
    "fail decline reject deny refuse",
    "money fund",
    "wrong incorrect",
    "phone mobile",
    "require mandatory",
    "period window",
    "expense reimburse",
    "setup set configure",
]


@lru_cache(maxsize=100_000)
def stem_of(word: str) -> str:
    return str(_STEMMER.stemWord(word))


_SAME_AS = {stem_of(word): stem_of(line.split()[0]) for line in SYNONYMS for word in line.split()}


def tokens_of(text: str) -> list[str]:
    words = _TOKEN.findall(normalise(text))
    return ["not" if word.endswith("n't") or word in NEGATIONS else word.partition("'")[0] for word in words]


def root_of(word: str) -> str:
    return _SAME_AS.get(stem := stem_of(word), stem)


def subject_of(text: str) -> frozenset[str]:
    return frozenset(root_of(word) for word in tokens_of(text) if word not in SMALL)
