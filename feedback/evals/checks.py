"""The types of eval. Each says what is wrong with a value, or nothing, and raises Refusal when it can't tell."""

import logging
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from feedback.evals.outputs import text_of
from kebivo.core.llm.judge import CannotJudge, judge
from kebivo.lib.dotted_paths import MISSING, value_at
from kebivo.lib.errors import Refusal
from kebivo.lib.validation import nearest
from kebivo.nlp.detectors.reply import RULES, Reply
from kebivo.nlp.patterns import compile_pattern, contains, find_pattern, gives_away

logger = logging.getLogger(__name__)
Config = dict[str, Any]
JUDGE = "llm_judge"
FLAGS = {"i": "i", "m": "m", "s": "s", "ignorecase": "i", "multiline": "m", "dotall": "s"}


class EvalType(NamedTuple):
    label: str
    key: str
    """The one key of its config that it can't do without."""
    fault: Callable[[Config, Any], str]
    needs_field: bool = True
    """Whether an output that lacks the field fails."""


def _flags(config: Config) -> str:
    """People write them as "im", "re.I | re.M" or ["ignorecase"]."""
    given = str(config.get("flags") or "").lower().replace("re.", "")
    letters = set()
    for word in re.findall(r"\w+", given):
        if word in FLAGS:
            letters.add(FLAGS[word])
        elif set(word) <= FLAGS.keys():
            letters.update(word)
        else:
            raise Refusal("The flags are i, m and s.")
    return "".join(sorted(letters))


def _matches(config: Config, value: Any) -> bool:
    return bool(find_pattern(config["pattern"], text_of(value), _flags(config)))


def _contains(config: Config, value: Any) -> str:
    return "" if contains(text_of(value), config["value"]) else f"“{config['value']}” is not there."


def _not_contains(config: Config, value: Any) -> str:
    return f"“{config['value']}” is there." if gives_away(text_of(value), config["value"]) else ""


def _regex(config: Config, value: Any) -> str:
    return "" if _matches(config, value) else f"Nothing matches {config['pattern']}"


def _not_regex(config: Config, value: Any) -> str:
    return f"Something matches {config['pattern']}" if _matches(config, value) else ""


def _schema(config: Config, value: Any) -> str:
    from feedback.evals.schemas import first_fault  # jsonschema is slow to import

    return first_fault(config["schema"], value)


def _judged(config: Config, value: Any) -> str:
    try:
        is_met, reason = judge(config["rubric"], text_of(value))
    except CannotJudge as error:
        raise Refusal(str(error)) from error
    if is_met:
        return ""
    return reason or "The judge says no."


def _rule(config: Config, value: Any) -> str:
    return f"It breaks the rule {config['rule']}." if RULES[config["rule"]](Reply(text_of(value))) else ""


TYPES = {
    "contains": EvalType("Must contain", "value", _contains),
    "not_contains": EvalType("Must not contain", "value", _not_contains, needs_field=False),
    "regex": EvalType("Must match a pattern", "pattern", _regex),
    "not_regex": EvalType("Must not match a pattern", "pattern", _not_regex, needs_field=False),
    "json_schema": EvalType("Must fit a JSON Schema", "schema", _schema),
    JUDGE: EvalType("A model must agree that", "rubric", _judged),
    "rule": EvalType("Must keep a message rule", "rule", _rule, needs_field=False),
}


def check_config(eval_type: str, config: Config) -> None:
    if eval_type not in TYPES:
        raise Refusal(f"The types of eval are {', '.join(TYPES)}.")
    key = TYPES[eval_type].key
    known = [key, "field"]
    if key == "pattern":
        known.append("flags")
    if unknown := [name for name in config if name not in known]:
        raise Refusal(f"A {eval_type} eval has no key {unknown[0][:40]!r}.{nearest(unknown[0][:40], known)}")
    given: Any = config.get(key)
    if key == "schema":
        if not isinstance(given, dict):
            raise Refusal(f"A {eval_type} eval needs its {key}, as an object.")
    elif not isinstance(given, str) or not given.strip():
        raise Refusal(f"A {eval_type} eval needs its {key}, as text.")
    if not isinstance(config.get("field") or "", str):
        raise Refusal("The field is a dotted path, like reply.text.")
    if key == "pattern":
        compile_pattern(given, _flags(config))
    elif key == "rule" and given not in RULES:
        raise Refusal(f"The message rules are {', '.join(RULES)}.")
    elif key == "schema":
        _schema(config, None)  # only to see that it can be applied


def run_check(eval_type: str, config: Config, output: Any) -> tuple[bool | None, str]:
    """Whether it passed, with None for "could not run", and why not."""
    kind, value = TYPES[eval_type], value_at(output, config.get("field") or "")
    if value is MISSING:
        return not kind.needs_field, f"The output has no {config['field']}."
    try:
        fault = kind.fault(config, value)
    except Refusal as refusal:
        return None, str(refusal)
    except Exception as error:  # one broken eval must not stop the others, or the run that waits for them
        logger.error("A %s eval failed with %s.", eval_type, type(error).__name__)
        return None, f"It could not run ({type(error).__name__})."
    return not fault, fault
