"""A first try at the eval that would have caught a rejected output."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from django.utils.text import slugify

from feedback.evals.checks import run_check
from feedback.evals.outputs import fields_of
from kebivo.nlp.detectors.reply import RULES
from kebivo.nlp.patterns import contains
from kebivo.nlp.spans import plain_quotes

_QUOTED = re.compile(r"\"([^\"\n]{2,200})\"|`([^`\n]{2,200})`|(?<!\w)['‘]([^'\n]{2,200})'(?!\w)")
_ABOUT_SOURCES = re.compile(r"source|cit(?:e|ation)|made.up|invent|reference|unsupported", re.I)
Candidate = tuple[str, str, dict[str, Any]]
"""A title, a type of eval and its config."""


def draft_eval(
    reason: str, output: dict[str, Any], *, node_id: str, accepted: Sequence[dict[str, Any]]
) -> dict[str, Any]:
    """The first candidate that catches the rejected output, else a rubric for a judge."""
    rubric = f"The output does not have this fault, for which a reviewer rejected an earlier one: {reason}"
    fitting = (each for each in _candidates(reason, output, accepted) if _fits(each, output, accepted))
    title, eval_type, config = next(fitting, (reason, "llm_judge", {"rubric": rubric}))
    return {"name": _name(title), "eval_type": eval_type, "config": config, "node_id": node_id}


def _name(title: str) -> str:
    words = slugify(title[:200], allow_unicode=True).split("-")
    return "-".join(words[:7])[:80] or "new-eval"


def _fits(candidate: Candidate, output: dict[str, Any], accepted: Sequence[dict[str, Any]]) -> bool:
    _, eval_type, config = candidate

    def fails(value: dict[str, Any]) -> bool:
        passed, _ = run_check(eval_type, config, value)
        return passed is False

    if not fails(output):
        return False
    if eval_type != "rule":
        return True
    # A rule is only a guess at what the reviewer meant, and a poor one if most accepted outputs break it too.
    return sum(map(fails, accepted)) <= len(accepted) / 2


def _quoted_phrases(reason: str) -> list[str]:
    # Each kind of quotation mark has its own group, and the one that matched is the last.
    quoted = [found[found.lastindex or 0].strip(" .,") for found in _QUOTED.finditer(plain_quotes(reason))]
    return [phrase for phrase in quoted[:10] if phrase]


def _candidates(reason: str, output: dict[str, Any], accepted: Sequence[dict[str, Any]]) -> Iterator[Candidate]:
    phrases, texts = _quoted_phrases(reason), dict(fields_of(output))
    for phrase in phrases:
        if path := next((path for path, text in texts.items() if contains(text, phrase)), None):
            config = {"value": phrase}
            # A place in a list differs from one output to the next, so there the whole output is checked.
            if not re.search(r"\.\d", path):
                config["field"] = path
            yield f"no {phrase}", "not_contains", config
    for phrase in phrases:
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
