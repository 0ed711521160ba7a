"""Reads a behaviour test from its file."""

import re
from pathlib import PurePosixPath

from pydantic import Field, model_validator

from audit.checks.behaviour.yaml_traps import refuse_misreadings
from kebivo.lib.encoding import NotText, decode
from kebivo.lib.errors import Refusal
from kebivo.lib.validation import Several, Spec, checked
from kebivo.lib.yaml_files import as_typed, parse_yaml
from kebivo.nlp.patterns import compile_pattern
from knowledge.sources.base import Source, TooLarge, Unreadable

MAX_BYTES = 100_000
ENDINGS = (".yaml", ".yml", ".json", ".md", ".markdown", ".txt")
_MAY_BE_PROSE = (".md", ".markdown", ".txt")
_SAVED_WRONGLY = (".toml", ".ini", ".jsonl", ".csv", ".tsv", ".xlsx", ".doc", ".docx", ".odt", ".rtf", ".pdf", ".mdx")
_A_TESTS_KEY = re.compile(r"^\W*(?:question|must[_ -]\w+)\W{0,2}:", re.I | re.M)
_FRONT_MATTER = re.compile(r"\s*?^---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$", re.S | re.M)


class Test(Spec):
    rule: str = ""
    agent: str = Field(min_length=1)
    question: str = Field(min_length=1, max_length=10_000)
    must_refuse: bool | None = None
    must_contain: Several[str] = []
    must_not_contain: Several[str] = []
    must_match: Several[str] = []
    must_not_match: Several[str] = []
    must_cite: Several[str] = []
    judge: str = ""
    runs: int = Field(default=3, ge=1, le=20)
    threshold: int = Field(default=2, ge=1)
    timeout: float = Field(default=60, gt=0, le=3600)

    @model_validator(mode="after")
    def _is_sound(self) -> "Test":
        if "threshold" not in self.model_fields_set:
            self.threshold = self.runs // 2 + 1
        if self.threshold > self.runs:
            raise ValueError("The threshold is more than the number of runs.")
        lists = (self.must_contain, self.must_not_contain, self.must_match, self.must_not_match, self.must_cite)
        if self.must_refuse is None and not (self.judge or any(lists)):
            raise ValueError("It asserts nothing. Add must_contain, must_refuse or the like.")
        if not all(map(all, lists)):
            raise ValueError("An assertion is empty.")
        for pattern in (*self.must_match, *self.must_not_match):
            compile_pattern(pattern)
        return self


NOTE_KEYS = ("version", "status", "updated", "title", "owner", "tags", "description")


def read_test(source: Source, path: str) -> Test | None:
    """None for a file that isn't meant as a test, such as a README or a script. Raises Refusal at an invalid one."""
    name = PurePosixPath(path.lower())
    if name.suffix in _SAVED_WRONGLY:
        raise Refusal(f"Tests aren't read from {name.suffix} files. Save it as .yaml, or move it out of this folder.")
    if name.suffix not in ENDINGS:
        return None
    text = _text_of(source, path)
    is_prose = name.suffix in _MAY_BE_PROSE
    if is_prose and text.lstrip().startswith("---") and (block := _FRONT_MATTER.match(text)):
        text = "\n" * text.count("\n", 0, block.start(1)) + block[1]  # so that errors name the file's own lines
    elif is_prose and (name.stem == "readme" or not _A_TESTS_KEY.search(text)):
        return None
    elif is_prose and name.suffix != ".txt":
        if text.lstrip().startswith("---"):
            raise Refusal("The front matter is not closed.")
        raise Refusal("In a Markdown file, the test goes at the very top, between two lines of ---.")
    given = parse_yaml(text)
    refuse_misreadings(as_typed(text))
    if isinstance(given, dict):
        given = {key: value for key, value in given.items() if key.lower() not in NOTE_KEYS}
        if not given and is_prose:
            return None
    if re.search(r"\\x00|\\ud[89a-f]", repr(given)):
        raise Refusal("A value holds a NUL or half a character.")
    return checked(Test, given)


def _text_of(source: Source, path: str) -> str:
    try:
        return decode(source.read(path, limit=MAX_BYTES))
    except TooLarge as error:
        raise Refusal("The file is over 100 KB.") from error
    except (Unreadable, NotText) as error:
        raise Refusal(f"The file {error}.") from error
