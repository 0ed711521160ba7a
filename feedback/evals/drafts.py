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


def draft_eval(
    reason: str, output: dict[str, Any], *, node_id: str, accepted: Sequence[dict[str, Any]]
) -> dict[str, Any]:
    """The first candidate that fails the rejected output and passes most accepted ones, else a rubric for a judge."""
    rubric = f"The output does not have this fault, for which a reviewer rejected an earlier one: {reason}"
    chosen: Candidate = (reason, "llm_judge", {"rubric": rubric})
    for candidate in _candidates(reason, output, accepted):
        _, eval_type, config = candidate
        broken = sum(run_check(eval_type, config, each)[0] is False for each in accepted)
        if run_check(eval_type, config, output)[0] is False and (eval_type != "rule" or broken * 2 <= len(accepted)):
            chosen = candidate
            break
    name = "-".join(slugify(chosen[0][:200], allow_unicode=True).split("-")[:7])[:80] or "new-eval"
    return {"name": name, "eval_type": chosen[1], "config": chosen[2], "node_id": node_id}


def _candidates(reason: str, output: dict[str, Any], accepted: Sequence[dict[str, Any]]) -> Iterator[Candidate]:
    phrases = [found[found.lastindex or 0].strip(" .,") for found in _QUOTED.finditer(plain_quotes(reason))][:10]
    texts = dict(fields_of(output))
    for phrase in filter(None, phrases):
        # A place in a list differs from one output to the next, so there the whole output is checked.
        if path := next((path for path, text in texts.items() if contains(text, phrase)), None):
            yield (
                f"no {phrase}",
                "not_contains",
                {"value": phrase} | ({} if re.search(r"\.\d", path) else {"field": path}),
            )
    for phrase in filter(None, phrases):
        yield f"says {phrase}", "contains", {"value": phrase}
    for rule in RULES:
        if rule != "uncited_number" or _ABOUT_SOURCES.search(reason):
            yield f"no {rule}".replace("_", " "), "rule", {"rule": rule}
    if accepted and (
        lacking := [key for key in accepted[0] if key not in output and all(key in each for each in accepted)]
    ):
        yield f"has {' '.join(lacking)}", "json_schema", {"schema": {"type": "object", "required": lacking}}
