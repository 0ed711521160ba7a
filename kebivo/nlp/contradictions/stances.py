"""What a clause says of an act: that it is allowed, required, forbidden or optional, or just that it is or isn't so."""

import re
from collections.abc import Iterator
from enum import Enum
from functools import lru_cache
from typing import NamedTuple

from kebivo.nlp.contradictions.sentences import Sentence, clauses_of, is_in_example, sentences_of
from kebivo.nlp.contradictions.speakers import is_unsure, speaks_of_itself
from kebivo.nlp.quantities import MONEY
from kebivo.nlp.quantities.wording import worded_quantities


class Stance(Enum):
    SO = "so"
    ALLOWED = "allowed"
    REQUIRED = "required"
    NOT_SO = "not so"
    FORBIDDEN = "forbidden"
    OPTIONAL = "optional"

    @property
    def is_negative(self) -> bool:
        return self in OPPOSITES


OPPOSITES = {
    Stance.NOT_SO: (Stance.SO, Stance.ALLOWED, Stance.REQUIRED),
    Stance.FORBIDDEN: (Stance.SO, Stance.ALLOWED, Stance.REQUIRED),
    Stance.OPTIONAL: (Stance.REQUIRED,),
}
_DENIED = {Stance.SO: Stance.NOT_SO, Stance.ALLOWED: Stance.FORBIDDEN, Stance.REQUIRED: Stance.OPTIONAL}

_NOT = r"(?:\b(?:not|never|no longer|cannot|no|nobody|none|neither|nothing)\b|\b\w+n't\b|\b(?:do|does|is|wo|ca)nt\b)"
_NEED = (
    r"(?:needs?|needed|requires?|(?<!the )(?:required|mandatory|necessary)|requirement|compulsory|obliged|obligated"
    r"|(?:has|have|expected) to)"
)
# The first that is found decides.
_CUES = {
    Stance.OPTIONAL: (
        rf"\b(?:optional|voluntary|need not|needn't)\b|{_NOT} (?:\w+ ){{0,2}}?(?:{_NEED}|ask you to)\b"
        r"|\bno (?:\w+ ){1,4}(?:needed|required|necessary)"
    ),
    Stance.FORBIDDEN: (
        r"\b(?:prohibited|forbidden|banned|disallowed|ineligible|unable|cannot|can't|mustn't|shouldn't|never)\b"
        r"|\b(?:must|may|should|can|shall) not\b|^\W*(?:please )?(?:do not|don't)\b"
        rf"|{_NOT} (?:be )?(?:allow|permit|able|ok)\w*"
    ),
    Stance.NOT_SO: _NOT,
    Stance.REQUIRED: rf"\b(?:must|shall|should|{_NEED})\b",
    Stance.ALLOWED: r"\b(?:can|may|allow(?:s|ed)?|permit(?:s|ted)|able to|(?:welcome|free|fine|ok|okay) to|eligible)\b",
}
_COMPILED = {stance: re.compile(pattern) for stance, pattern in _CUES.items()}
_NEGATION = re.compile(rf"{_NOT}|\b(?:prohibited|forbidden|banned|optional|voluntary|ineligible|unable)\b")
# These only look like a no.
_IDIOM = re.compile(
    r"\b(?:not only|not just|\w+n't (?:just|only)|or not|not limited to|no matter|at no \w+"
    r"|(?:no|not|never) (?:more|less|later|fewer|longer) than"
    r"|(?:do not|don't) (?:hesitate|forget|worry)|no (?:problem|worries|rush))\b|^\W*(?:yes|no)[,.!:]"
)
_CONDITION = re.compile(
    r"\b(?:if|unless|when|whenever|once|until|while|where|without|except|other than|provided"
    r"|as long as|so long as)\b(?:[^,]|(?<=\d),(?=\d))*"
    r"|\([^)]*\)|, not [^,]*|^(?:for|to|in order to|by|in|during|after|before) [^,]*,|^[^,:]{1,40}:"
)
_HEDGE = re.compile(
    r"\b(?:might|could|would|probably|perhaps|sometimes|always|necessarily|everyone|some|whether|yet|most"
    r"|meantime|may (?:be |also )?(?:need|requir)\w*|usually|not all|only|otherwise|exceed\w*|likely|consider)\b"
)
_SOME = re.compile(r"\W*(?:some|many|most|otherwise|not all|in some)\b")
# The items under "You may not:" or "Ask us if:" don't say what they seem to.
_TURNING = re.compile(
    rf"(?:(?:{_NOT}|\b(?:avoid|prohibit|forbid|exclu|except)).*|\b(?:if|when|unless)(?: \w+){{0,3}}):\s*$"
)
_RELATIVE = re.compile(r"\b(?:who|that|which|whose|what|why|how)\b")
_OPENING = re.compile(
    r"\W*(?:(yes|yep|sure|absolutely|of course)|(no|nope|(?:unfortunately|sadly),? not?))\s*(?:[,.!:;–—-]|$)"
)
_NAME_WITH_DIGITS = re.compile(r"\b\d+[a-z]{3,}")
_BUT = re.compile(r"\b(?:but|only|except|unless|depends)\b")
_ASKING_THE_AGENT = re.compile(r"\W*(?:so |and )?\w+ you\b")
_ASKING = re.compile(r"(?:^|, )(?:so |and )?(?:can|could|may|must|should|do|does|is|are|am|will)\b(?!')[^?]*\??$")


class Rule(NamedTuple):
    stance: Stance
    sentence: Sentence
    act: str
    """Its clause, less its conditions."""
    cue: str
    cue_at: int
    """Where in the act the words that give its stance begin."""
    conditions: str
    is_claim: bool


@lru_cache(maxsize=16_384)
def rules_of(sentence: Sentence) -> tuple[Rule, ...]:
    lowered = sentence.lowered
    is_claim = not _TURNING.search(sentence.before.lower())
    rules = [_stated_rule(sentence, start, end, is_claim=is_claim) for start, end in clauses_of(lowered)]
    # A condition that opens the sentence holds for all its clauses.
    opening = _CONDITION.match(lowered.lstrip())
    return tuple(rule._replace(conditions=f"{opening[0]} {rule.conditions}") if opening else rule for rule in rules)


def _stated_rule(sentence: Sentence, start: int, end: int, *, is_claim: bool) -> Rule:
    lowered = sentence.lowered
    rule = _rule(sentence, lowered[start:end], is_claim=is_claim and not is_in_example(lowered, start))
    opening = lowered[:start] + (rule.act[: rule.cue_at] if rule.cue else rule.act)
    return rule._replace(is_claim=False) if speaks_of_itself(opening) else rule


def _rule(sentence: Sentence, clause: str, *, is_claim: bool) -> Rule:
    clause = _IDIOM.sub(" ", " ".join(clause.split()))
    conditions, act = " ".join(_CONDITION.findall(clause)), _CONDITION.sub("", clause).strip(" ,")
    cues = ((stance, found) for stance, pattern in _COMPILED.items() if (found := pattern.search(act)))
    stance, cue = next(cues, (Stance.SO, None))
    rule = Rule(stance, sentence, act, cue[0] if cue else "", cue.start() if cue else 0, conditions, is_claim)
    return rule._replace(is_claim=is_claim and sentence.is_claim and _is_plain(rule))


def _is_plain(rule: Rule) -> bool:
    lowered = rule.sentence.lowered.rstrip()
    is_fragment = lowered.endswith(";") or (rule.stance is Stance.SO and not lowered.endswith((".", "!")))
    if is_fragment or _SOME.match(lowered) or _HEDGE.search(rule.act):
        return False
    if len(_NEGATION.findall(rule.act)) > 1 or _RELATIVE.search(rule.act, 0, rule.cue_at):
        return False
    # "Under $50 needs no approval" is no rule for all, and its figure is compared as a value.
    return figures_in(rule.act).isdisjoint(MONEY)


@lru_cache(maxsize=4096)
def figures_in(act: str) -> frozenset[str]:
    """Their kinds."""
    return frozenset(each.kind for each in worded_quantities(_NAME_WITH_DIGITS.sub("", act))) - {"interval"}


def opening_word(reply: str) -> re.Match[str] | None:
    """Its first group holds a yes, or its second a no."""
    sentences = sentences_of(reply)
    return yes_or_no_at_start(sentences[0]) if sentences else None


def yes_or_no_at_start(sentence: Sentence) -> re.Match[str] | None:
    return _OPENING.match(sentence.lowered)


def opening_answer(question: str, reply: str) -> Iterator[Rule]:
    """A reply's opening yes or no, as the rule that it makes of the question."""
    opening, asked = opening_word(reply), sentences_of(question)
    asking = _ASKING.search(asked[-1].lowered.strip()) if asked else None
    if not (opening and asking) or question.count("?") > 1 or _NEGATION.search(asking[0]) or " or " in asking[0]:
        return
    if opening[2] and (len(asked) > 1 or worded_quantities(question)):
        return  # the no may be for this user's own case
    first, *others = sentences_of(reply)
    answer = " ".join(each.lowered for each in [first, *others[:1]])
    if _BUT.search(answer) or is_unsure(answer) or _ASKING_THE_AGENT.match(asking[0]):
        return
    if speaks_of_itself(answer if opening[2] else first.lowered):
        return
    rule = _rule(first, asking[0].rstrip("?").replace("could ", "can "), is_claim=True)
    conditions = " ".join([rule.conditions, *(each.conditions for each in rules_of(first))]).strip()
    stance = rule.stance if opening[1] else _DENIED.get(rule.stance, rule.stance)
    yield rule._replace(stance=stance, cue=opening[1] or opening[2], conditions=conditions)
