"""A first try at the eval that would have caught a rejected output."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from django.utils.text import slugify

from feedback.evals.checks import run_check
from feedback.evals.outputs import fields_of
from kebivo.nlp.detectors.reply import RULES
from kebivo.nlp.patterns import contains
from kebivo.nlp.spans import plain_quotes

_QUOTED = re.compile(r"\"([^\"\n]{2,200})\"|`([^`\n]{2,200})`|(?<!\w)['‘]([^'\n]{2,200})'(?!\w)")
_ABOUT_SOURCES = re.compile(r"source|cit(?:e|ation)|made.up|invent|reference|unsupported", re.I)
_FORBIDS = re.compile(
    r"\b(?:never|don't|do not|(?:must|should|may|can) ?not|(?:must|should)n't|can't|avoid|stop|remove|drop|delete"
    r"|instead of|rather than)\b|(?:,|^)\s*not\s*$",
    re.I,
)
_ASKS = re.compile(
    r"\b(?:must|should|needs?|needed|ha(?:s|ve) to|always|add|include[sd]?|mention(?:s|ed)?|miss(?:es|ing)|lacks?"
    r"|forg[eo]ts?|omit(?:s|ted)?|left out|required?|say|use|write|(?:end|start|begin) with)\b",
    re.I,
)
Candidate = tuple[str, str, dict[str, Any]]
"""A title, a type of eval and its config."""


def draft_eval(
    reason: str, output: dict[str, Any], *, node_id: str, accepted: Sequence[dict[str, Any]]
) -> dict[str, Any]:
    """The first candidate that catches the rejected output and passes the accepted ones, else a rubric for a judge."""
    accepted = [each for each in accepted if each != output]  # the same mistake, which nobody has looked at yet
    rubric = f"The output does not have this fault, for which a reviewer rejected an earlier one: {reason}"
    fitting = (each for each in _candidates(reason, output, accepted) if _fits(each, output, accepted))
    title, eval_type, config = next(fitting, (reason, "llm_judge", {"rubric": rubric}))
    return {"name": _name(title), "eval_type": eval_type, "config": config, "node_id": node_id}


def _name(title: str) -> str:
    words = slugify(title[:200], allow_unicode=True).split("-")
    return "-".join(words[:7])[:80] or "new-eval"


def _fits(candidate: Candidate, output: dict[str, Any], accepted: Sequence[dict[str, Any]]) -> bool:
    _, eval_type, config = candidate
    if run_check(eval_type, config, output)[0] is not False:
        return False
    return all(run_check(eval_type, config, each)[0] for each in accepted)


class _Quote(NamedTuple):
    phrase: str
    is_asked_for: bool
    """The reason wants it said. Where that isn't plain, demanding it could demand the very mistake."""


def _quotes(reason: str) -> list[_Quote]:
    quotes = []
    reason = plain_quotes(reason)
    # The same length, so that a quote's own words and full stops aren't read as the reviewer's.
    masked = _QUOTED.sub(lambda found: "_" * len(found[0]), reason)
    for found in islice(_QUOTED.finditer(reason), 10):
        before = re.split(r"[.;!?\n]", masked[: found.start()])[-1]
        after = re.split(r"[.;!?,\n]", masked[found.end() :])[0]
        is_forbidden = _FORBIDS.search(before) or _FORBIDS.search(re.split("instead|rather", after)[0])
        is_asked_for = bool(_ASKS.search(before + after)) and not is_forbidden
        # Each kind of quotation mark has its own group, and the one that matched is the last.
        if phrase := found[found.lastindex or 0].strip(" .,"):
            quotes.append(_Quote(phrase, is_asked_for))
    return quotes


def _candidates(reason: str, output: dict[str, Any], accepted: Sequence[dict[str, Any]]) -> Iterator[Candidate]:
    quotes, texts = _quotes(reason), dict(fields_of(output))
    for phrase, _ in quotes:
        if path := next((path for path, text in texts.items() if contains(text, phrase)), None):
            config = {"value": phrase}
            # A place in a list differs from one output to the next, so there the whole output is checked.
            if not re.search(r"\.\d", path):
                config["field"] = path
            yield f"no {phrase}", "not_contains", config
    for phrase, is_asked_for in quotes:
        if is_asked_for:
            yield f"says {phrase}", "contains", {"value": phrase}
    for rule in RULES:
        # Most outputs have some number with no source, so that rule is tried only when the reason is about sources.
        if rule != "uncited_number" or _ABOUT_SOURCES.search(reason):
            yield f"no {rule}".replace("_", " "), "rule", {"rule": rule}
    if lacking := _lacking_keys(output, accepted):
        yield f"has {' '.join(lacking)}", "json_schema", {"schema": {"type": "object", "required": lacking}}


def _lacking_keys(output: dict[str, Any], accepted: Sequence[dict[str, Any]]) -> list[str]:
    """Those that every accepted output has, and this one doesn't."""
    if not accepted:
        return []
    return [key for key in accepted[0] if key not in output and all(key in each for each in accepted)]
