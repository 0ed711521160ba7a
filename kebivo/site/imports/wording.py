"""The readers of files word their advice for a command, or for a finding. This words it for the upload's page."""

import re

from kebivo.api.fields import storable
from kebivo.site.imports.values import FIELDS, QUESTIONS

DATE_ORDER = "say above whether the day or the month comes first"
ADVICE = {
    r"add --dates day-first or --dates month-first": DATE_ORDER,
    r"may have its day or its month first, so the file's own was taken\..*?14:30\.": f"has two readings; {DATE_ORDER}.",
    r", so the file's own was taken": "",
    r"The column [^.]* has dates, but the file's own time was taken\..*?'time'\.": "",
    r"Add --encoding (\S+) if it says (.*), or --encoding ": r"Choose \1 if it says \2, or ",
    r"Name its encoding with --encoding\.": "Save it as “CSV UTF-8”.",
    r"Say which holds the \w+, like --column.*": "",
    r"aren't graded": "are left out",
    r"^line (\d+)": r"Line \1",
    **{rf"(?<=[:;] ){name}(?:\.\d+)?: ": f"“{each.label}”: " for name, each in FIELDS[QUESTIONS].items()},
    r"This field (?:is required|may not be blank)\.": "it is empty",
}


def for_the_page(text: str) -> str:
    for pattern, words in ADVICE.items():
        text = re.sub(pattern, words, text)
    return storable(text).strip()
