"""The pages of audits, findings, tests and rules, and the panels that the audit adds to other pages."""

from audit.admin import activity, answered, behaviour, charts, findings, fixes, rules, runs, written_tests

__all__ = ["activity", "answered", "behaviour", "charts", "findings", "fixes", "rules", "runs", "written_tests"]
