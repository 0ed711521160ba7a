"""One module for each check, with `run(audit) -> Result`. Each is imported only when it is chosen."""

from importlib import import_module

from audit.context import Audit
from audit.results import Result

BUILT = ("notes",)


def run_check(name: str, audit: Audit) -> Result:
    if name not in BUILT:
        return Result(skipped="not set up")
    result: Result = import_module(f"audit.checks.{name}").run(audit)
    return result
