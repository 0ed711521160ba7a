"""An audit's outcome as `audit_kb` prints it."""

import json

from audit.findings.content import PLACE_KEYS
from audit.findings.kinds import KINDS
from audit.reporting.digest import LEFT_OUT, as_text, without_controls
from audit.running import Outcome


def as_json(name: str, outcome: Outcome) -> str:
    findings = [
        {"check": KINDS[flag.code].check, "code": flag.code, "message": flag.message}
        | {key: getattr(flag, key) for key in PLACE_KEYS}
        | {"new": flag.is_new}
        for flag in outcome.flags
    ]
    counts = {key: number for result in outcome.results.values() for key, number in result.counts.items()}
    return json.dumps(
        {
            "knowledge_base": name,
            "digest": outcome.lines,
            "findings": findings,
            "writes": outcome.results.get("writes", LEFT_OUT).rows,
            "tests": outcome.results.get("behaviour", LEFT_OUT).rows,
            "counts": {key: counts.get(key, 0) for key in ("notes", "links", "messages")},
        }
    )


def as_plain_text(name: str, outcome: Outcome) -> str:
    lines = [f"{flag.path or flag.agent or name}:{flag.line or 1}: {flag.message}" for flag in outcome.flags]
    if lines:
        lines.append("")
    return "\n".join(without_controls(line) for line in [*lines, *as_text(outcome.lines)])


FORMATS = {"text": as_plain_text, "json": as_json}
