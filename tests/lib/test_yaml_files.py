import json

import pytest

from kebivo.lib.errors import Refusal
from kebivo.lib.yaml_files import parse_yaml

CLEAN = "teams:\n  - name: hr\n    members: [a, b]\n"


@pytest.mark.parametrize(
    "pasted",
    [
        CLEAN.replace(" ", "\xa0"),
        f"```yaml\n{CLEAN}```\n",
        f"Here is your file:\n\n```\n{CLEAN}```\nGood luck!",
        f"```json\n{json.dumps(parse_yaml(CLEAN), indent=chr(9))}\n```",
    ],
    ids=range(4),
)
def test_pasted_text_reads_like_a_clean_file(pasted):
    assert parse_yaml(pasted) == {"teams": [{"name": "hr", "members": ["a", "b"]}]}


def test_a_value_keeps_its_own_no_break_space_and_fence():
    assert parse_yaml("a: 25\xa0days\nb: |\n  ```\n  x\n  ```\n") == {"a": "25\xa0days", "b": "```\nx\n```\n"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("```\na: 1\n\tb: 2\n```", "line 3: a tab"),
        ("a: b: c", "line 1: a value with a colon"),
        (f"```\n{CLEAN}```\n```\n{CLEAN}```", "several blocks"),
        ('{"teams": ' + "[" * 900 + "]" * 900 + "}", "nested too deeply"),
        ('{\n\t"\\ud83d": ' + "[" * 900 + "]" * 900 + "}", "nested too deeply"),
        ("a: &a [*a]", "nested too deeply"),
        ("a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 60)), "nested too deeply"),
        (f"a: &a {'x' * 1_000_000}\nb: [{', '.join(['*a'] * 3_000)}]", "characters, counting its aliases"),
        ("teams:\n" + "- name: t\n" * 400_000, "more than 200,000 values"),
    ],
    ids=range(9),
)
def test_a_fault_or_a_bomb_is_refused_with_its_cause(text, cause):
    with pytest.raises(Refusal, match=cause):
        parse_yaml(text)
