"""The types of eval. Each says what is wrong with a value, or nothing, and raises Refusal when it can't tell."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from feedback.evals.outputs import text_of
from kebivo.core.llm.judge import CannotJudge, judge
from kebivo.lib.dotted_paths import MISSING, value_at
from kebivo.lib.errors import Refusal
from kebivo.lib.validation import nearest
from kebivo.nlp.detectors.reply import RULES, Reply
from kebivo.nlp.patterns import compile_pattern, contains, find_pattern

Config = dict[str, Any]
FLAGS = {"i": "i", "m": "m", "s": "s", "ignorecase": "i", "multiline": "m", "dotall": "s"}


class EvalType(NamedTuple):
    label: str
    key: str
    """The one key of its config that it can't do without."""
    fault: Callable[[Config, Any], str]
    needs_field: bool = True
    """Whether an output that lacks the field fails."""


def _flags(config: Config) -> str:
    given = config.get("flags") or ""
    words = re.findall(r"\w+", str(given).lower().replace("re.", ""))
    letters = [FLAGS.get(each) for word in words for each in ([word] if word in FLAGS else word)]
    if None in letters:
        raise Refusal("The flags are i, m and s.")
    return "".join(sorted(set(filter(None, letters))))


def _matches(config: Config, value: Any) -> bool:
    return bool(find_pattern(config["pattern"], text_of(value), _flags(config)))


def _schema(config: Config, value: Any) -> str:
    from feedback.evals.schemas import first_fault

    return first_fault(config["schema"], value)


def _judged(config: Config, value: Any) -> str:
    try:
        is_met, reason = judge(config["rubric"], text_of(value))
    except CannotJudge as error:
        raise Refusal(str(error)) from error
    return "" if is_met else reason or "The judge says no."


def _rule(config: Config, value: Any) -> str:
    return f"It breaks the rule {config['rule']}." if RULES[config["rule"]](Reply(text_of(value))) else ""


TYPES = {
    "contains": EvalType(
        "Must contain",
        "value",
        lambda c, v: "" if contains(text_of(v), c["value"]) else f"“{c['value']}” is not there.",
    ),
    "not_contains": EvalType(
        "Must not contain", "value", lambda c, v: f"“{c['value']}” is there." * contains(text_of(v), c["value"]), False
    ),
    "regex": EvalType(
        "Must match a pattern", "pattern", lambda c, v: "" if _matches(c, v) else f"Nothing matches {c['pattern']}"
    ),
    "not_regex": EvalType(
        "Must not match a pattern", "pattern", lambda c, v: f"Something matches {c['pattern']}" * _matches(c, v), False
    ),
    "json_schema": EvalType("Must fit a JSON Schema", "schema", _schema),
    "llm_judge": EvalType("A model must agree that", "rubric", _judged),
    "rule": EvalType("Must keep a message rule", "rule", _rule, False),
}


def check_config(eval_type: str, config: Config) -> None:
    if eval_type not in TYPES:
        raise Refusal(f"The types of eval are {', '.join(TYPES)}.")
    key = TYPES[eval_type].key
    known = [key, "field", *["flags"] * (key == "pattern")]
    if unknown := [name for name in config if name not in known]:
        raise Refusal(f"A {eval_type} eval has no key {unknown[0][:40]!r}.{nearest(unknown[0][:40], known)}")
    given = config.get(key)
    if not (isinstance(given, dict) if key == "schema" else isinstance(given, str) and given.strip()):
        raise Refusal(f"A {eval_type} eval needs its {key}, as {'an object' if key == 'schema' else 'text'}.")
    if not isinstance(config.get("field") or "", str):
        raise Refusal("The field is a dotted path, like reply.text.")
    if key == "pattern":
        compile_pattern(given, _flags(config))
    elif key == "rule" and given not in RULES:
        raise Refusal(f"The message rules are {', '.join(RULES)}.")
    elif key == "schema":
        _schema(config, None)


def run_check(eval_type: str, config: Config, output: Any) -> tuple[bool | None, str]:
    """Whether it passed, with None for "could not run", and why not."""
    kind, value = TYPES[eval_type], value_at(output, config.get("field") or "")
    if value is MISSING:
        return not kind.needs_field, f"The output has no {config['field']}."
    try:
        fault = kind.fault(config, value)
    except Refusal as refusal:
        return None, str(refusal)
    return not fault, fault
