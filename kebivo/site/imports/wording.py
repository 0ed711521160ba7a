"""Says what is wrong with an uploaded file, with the page's own fields in place of a command's flags."""

import re

from feedback.gaps.transfer.cells import Fault, Problem
from feedback.gaps.transfer.code_pages import TwoEncodings
from kebivo.api.fields import storable
from kebivo.lib.errors import Refusal
from kebivo.site.imports.values import FIELDS, QUESTIONS

DATE_ORDER = "say above whether the day or the month comes first"
EMPTY = ("This field is required.", "This field may not be blank.")
OF_A_TRANSCRIPT = {
    r"may have its day or its month first, so the file's own was taken\..*?14:30\.": f"has two readings; {DATE_ORDER}.",
    r", so the file's own was taken": "",
    r"The column [^.]* has dates, but the file's own time was taken\..*?'time'\.": "",
    r"aren't graded": "are left out",
}
"""A transcript's reader gives one finished text, which is a finding's message too. An upload has no time of its own."""


def refusal_in_words(refusal: Refusal) -> str:
    if isinstance(refusal, TwoEncodings):
        return storable(f"{refusal.CAUSE} Choose {', or '.join(refusal.options)}.")
    return storable(refusal.in_console)


def problem_in_words(problem: Problem) -> str:
    return f"Line {problem.line}: {'; '.join(map(_fault_in_words, problem.faults))}"


def _fault_in_words(fault: Fault) -> str:
    cause = "it is empty" if fault.cause in EMPTY else fault.cause
    if fault.needs_date_order:
        cause += f"; {DATE_ORDER}"
    if field := FIELDS[QUESTIONS].get(fault.field.partition(".")[0]):
        return f"“{field.label}”: {cause}"
    return f"{fault.field}: {cause}" if fault.field else cause


def transcript_fault_in_words(cause: str) -> str:
    """Empty if nothing of it applies to an upload."""
    for pattern, words in OF_A_TRANSCRIPT.items():
        cause = re.sub(pattern, words, cause)
    return cause.strip()
