"""One module for each check in `CHECK_TITLES`, with `run(audit) -> Result`. Each is imported only when it is chosen."""

from importlib import import_module

from audit.context import Audit
from audit.results import Result


def run_check(name: str, audit: Audit) -> Result:
    result: Result = audit.done_early.get(name) or import_module(f"audit.checks.{name}.check").run(audit)
    return result
