"""What an agent's new reply comes to. It imports no Django.

Only a reply that shows what the edit added counts as answered. Any other that isn't plainly a miss is left to a person.
"""

import math
from collections.abc import Sequence

from audit.checks.answers.suspicions import Value
from audit.fixes.edits import states
from audit.fixes.edits.facts import amounts_in, asks_for_a_name, asks_for_an_amount, parts_about
from audit.fixes.edits.lines import Line
from kebivo.nlp.classifiers.kinds import ReplyKind
from kebivo.nlp.classifiers.prose import without_citations
from kebivo.nlp.classifiers.turns import kinds_of_replies
from kebivo.nlp.keywords import subject_of
from kebivo.nlp.spans import prose_of

SHARE_OF_A_LINE = 1 / 3
"""Of its new key words, for a reply in the agent's own words to count as saying it."""
TERSE = 6
"""A reply that adds no more key words to the note's, like "Up to 5 days.", needn't name its subject."""


def outcome_of(question: str, reply: str, *, earlier: Sequence[str], lines: Sequence[Line], coverage: str) -> str:
    """`earlier` has the replies that were reported or disputed."""
    [kind] = kinds_of_replies([reply])
    reply, known = without_citations(reply), "\n".join([question, *earlier])
    said = _values(reply) - _values(question)
    is_repeated = any(_adds_nothing(reply, each, question) for each in earlier)
    if kind is not ReplyKind.ANSWER:
        # The classifier can be wrong, and an agent may hedge a right answer.
        if not is_repeated and any(_says(reply, said, line, known) for line in lines):
            return states.UNCLEAR
        return states.ASKED_BACK if kind is ReplyKind.CLARIFY else states.DECLINED
    if is_repeated:
        return states.SAME
    if any(said & (_values(line.was) - _values(line.text)) and not said & _new_values(line, known) for line in lines):
        return states.OUTDATED
    # Any reply on the subject may quote a line that the edit left alone, so those are no evidence.
    evidence = [line for line in parts_about(question, lines) if line.is_changed]
    evidence = [line for line in evidence if _is_on_subject(reply, question, line)]
    if asks_for_an_amount(question) and any(_new_values(line, known) for line in evidence):
        is_shown = any(said & _new_values(line, known) for line in evidence)
    else:
        amounts = frozenset() if asks_for_a_name(question) else said
        is_shown = any(_says(reply, amounts, line, known) for line in evidence)
    return states.ANSWERED if is_shown and coverage != states.UNCOVERED else states.UNCLEAR


def _values(text: str) -> frozenset[Value]:
    """Agents say "days" and "working days" for the same thing."""
    return frozenset(
        Value(each.kind.removeprefix("working "), each.low, each.high) for each in amounts_in(prose_of(text))
    )


def _adds_nothing(reply: str, earlier: str, question: str) -> bool:
    """A reply that only drops a "not" says something else."""
    now, then = subject_of(reply), subject_of(earlier)
    return now <= then | subject_of(question) and ("not" in now) == ("not" in then)


def _is_on_subject(reply: str, question: str, line: Line) -> bool:
    """Another policy may have the same "60 days"."""
    said, own = subject_of(reply), subject_of(f"{line.heading} {line.text}")
    subject = own & subject_of(question)
    return len(said - own) <= TERSE or len(subject & said) > len(subject) / 2


def _new_values(line: Line, known: str) -> frozenset[Value]:
    return _values(line.text) - _values(line.was) - _values(known)


def _says(reply: str, said: frozenset[Value], line: Line, known: str) -> bool:
    values = _new_values(line, known)
    if said & values:
        return True
    if {value.kind for value in said} & {value.kind for value in values}:  # it gives another amount
        return False
    new = subject_of(line.text) - subject_of(f"{line.heading} {line.was} {known}")
    needed = min(len(new), max(2, math.ceil(SHARE_OF_A_LINE * len(new))))
    return bool(new) and len(new & subject_of(reply)) >= needed
