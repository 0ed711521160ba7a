"""The pages of audits, findings, tests and rules, and the panels that the audit adds to other pages."""

from audit.admin import (
    activity,
    answered,
    behaviour,
    briefs,
    charts,
    findings,
    fixes,
    note_panels,
    progress,
    rules,
    runs,
    spot_checks,
    write_next,
    written_tests,
)

__all__ = [
    "activity",
    "answered",
    "behaviour",
    "briefs",
    "charts",
    "findings",
    "fixes",
    "note_panels",
    "progress",
    "rules",
    "runs",
    "spot_checks",
    "write_next",
    "written_tests",
]
