"""Reads a behaviour test from its file."""

import re

from pydantic import Field, model_validator

from kebivo.lib.encoding import NotText, decode
from kebivo.lib.errors import Refusal
from kebivo.lib.validation import Several, Spec, checked
from kebivo.lib.yaml_files import parse_yaml
from kebivo.nlp.patterns import compile_pattern
from knowledge.sources.base import Source, TooLarge, Unreadable

MAX_BYTES = 100_000
ENDINGS = (".yaml", ".yml", ".md", ".markdown")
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
    """None for a Markdown file without front matter, such as a README. Raises Refusal at an invalid one."""
    try:
        text = decode(source.read(path, limit=MAX_BYTES))
    except TooLarge as error:
        raise Refusal("The file is over 100 KB.") from error
    except (Unreadable, NotText) as error:
        raise Refusal(f"The file {error}.") from error
    is_markdown = path.lower().endswith((".md", ".markdown"))
    if is_markdown:
        if not text.lstrip().startswith("---"):
            return None
        if not (block := _FRONT_MATTER.match(text)):
            raise Refusal("The front matter is not closed.")
        text = "\n" * text.count("\n", 0, block.start(1)) + block[1]  # so that errors name the file's own lines
    given = parse_yaml(text)
    if isinstance(given, dict):
        given = {key: value for key, value in given.items() if key.lower() not in NOTE_KEYS}
        if not given and is_markdown:
            return None
    if re.search(r"\\x00|\\ud[89a-f]", repr(given)):
        raise Refusal("A value holds a NUL or half a character.")
    return checked(Test, given)
