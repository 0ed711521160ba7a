import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knowledge.formats import conversion
from knowledge.formats.markdown.note import parse_note
from knowledge.models import NoteText
from tests.support.audits import FRESH
from tests.support.site import ROOT

CASES = json.loads((ROOT / "tests/cases/notes.json").read_text())
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_labelled_case(handbook, case):
    flags = handbook.write(case["files"]).audit(is_dry=True).flags

    found = {(f.code, f.path, f.line if f.target else None) for f in flags if f.code in case["codes"]}
    assert found == {(each["code"], each["path"], each["line"]) for each in case["expect"]}


@pytest.mark.parametrize(
    ("text", "broken"),
    [
        (
            '!!! note "Title"\n\n    [a](gone.md)\n\n    === "Tab"\n\n        [b](lost.md)\n\n            '
            "[c](code.md)\n",
            [3, 7],
        ),
        ("!!! tip\n    ```\n    [a](code.md)\n    ```\n    [b](gone.md)\n", [5]),
        ("`%%` [a](gone.md) `%%`\n\n```mermaid\n%% a comment\n```\n[b](lost.md) %% [c](hidden.md) %%", [1, 6]),
        ("{% if a[0](b) %} [x]({% link a.md %}) {{ c[1](d) }} \\( f[n](t) \\)\n[a](gone.md)", [2]),
        ("[[foam]] [[lost]] [[lost]] [[web]]\n\n[foam]: other.md\n[lost]: gone.md\n[web]: https://example.com", [4]),
        ("```\n[r]: other.md\n```\n[a][r] [b][r]\n\n[r]: gone.md\n[unused]: lost.md", [6]),
        ("[a](../other/) [b](../gone/)\n[c](../other/#part)", [1]),
        ("[[1]](other.md) [[Meeting: notes]] [[C# tips]] [[other#Part]] [a]() [b](?q=1) [[1, 2], [3, 4]]", []),
        ("It costs $5, see [a](gone.md), or $10.", [1]),
        ("![[other]]^block\n\n[[#^block]] [[#^none]]\n\n<h2>In <b>HTML</b></h2>\n\n[a](#in-html)", [3]),
        ("[a](../../outside.md#any) [b](../../nowhere.md) [c](/.hidden/file.md#any)", [1]),
        ("> [!note] Title\n> [[gone]]\n\n<details>\n<summary>More</summary>\n\n[a](lost.md)\n</details>", [2, 7]),
    ],
    ids=range(12),
)
def test_links_in_each_dialect(handbook, text, broken):
    others = dict.fromkeys(
        ["a/other.md", "Meeting: notes.md", "C# tips.md", "../outside.md", ".hidden/file.md"], "## Part"
    )

    flags = handbook.set(required_fields=[]).write({"a/note.md": text, **others}).audit(is_dry=True).flags

    assert sorted(flag.line for flag in flags) == broken


@pytest.mark.parametrize(
    ("content", "code", "cause"),
    [
        (f"---\n{BOMB}---\n", "front_matter_invalid", "counting its aliases"),
        ("---\na: " + "[" * 40_000 + "\n---\n", "front_matter_invalid", "nest"),
        ("+++\na = " + "[" * 40_000 + "\n+++\n", "front_matter_invalid", "TOML"),
        ("---\nversion: 1\n# Title", "front_matter_invalid", "not closed"),
        ("\n\n---\nVersion: 1\nversion: 2\nupdated: soon\n---\n", "front_matter_invalid", "twice.*soon.*`status`"),
        ("---\nversion: 1\ntitle: a: b\n---\n", "front_matter_invalid", "needs quotes on line 3"),
        (FRESH + "[" * 100_000, "unreadable_note", "brackets"),
        (FRESH + "> " * 50_000, "unreadable_note", "nested"),
        (FRESH + "a" * 6_000_000, "unreadable_note", "over 5 MB"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\x81\x8d", "unreadable_note", "not text|binary"),
    ],
    ids=range(10),
)
def test_a_bad_file_is_one_finding_and_stops_nothing(handbook, content, code, cause):
    bad, other = sorted(
        handbook.write({"bad.md": content, "other.md": FRESH + "[[gone]]"}).audit().flags, key=lambda f: f.path
    )

    assert (bad.code, other.code) == (code, "broken_link")
    assert re.search(cause, bad.message)


PIECES = [
    *"[]()!#^|`$<>\\é \t\n",
    "[[",
    "]]",
    "---\n",
    "+++\n",
    "%%",
    "{{",
    "}}",
    "a: ",
    "*a",
    "&a ",
    "!!! a\n",
    "    ",
    "b.md",
]


@given(st.lists(st.sampled_from(PIECES), max_size=60).map("".join))
def test_any_text_parses_and_its_links_lie_on_its_lines(text):
    assert all(1 <= line <= text.count("\n") + 1 for line, _, _ in parse_note(text).links)


def test_a_version_stays_as_written():
    assert (
        parse_note("---\nVersion: 1.10\n---").fields
        == parse_note("+++\nversion = 1.10\n+++").fields
        == {"version": "1.10"}
    )


def test_a_fix_is_suggested_from_git_or_the_nearest_name(handbook):
    handbook.write({"old.md": FRESH + "Text " * 50, "holidays.md": FRESH + "## Carry over", "day-2.md": FRESH}).commit()
    handbook.git("mv", "old.md", "quite-different.md")
    handbook.commit().write({"a.md": FRESH + "[[old]]\n[[holiday]]\n[[holidays#carrying over]]\n[[day-3]]"})

    suggestions = [flag.suggestion for flag in sorted(handbook.audit().flags, key=lambda flag: flag.line)]

    assert suggestions == ["quite-different.md", "holidays.md", "holidays#Carry over", None]


def test_ignored_files_and_links_that_leave_are_not_notes(handbook):
    handbook.set(ignore=["templates/**"]).write({"templates/t.md": "", "../secret.md": "", "a.md": FRESH + "[[t]]"})
    (handbook.folder / "out.md").symlink_to("../secret.md")
    (handbook.folder / "loop").symlink_to(".")

    outcome = handbook.audit()

    assert (outcome.flags, outcome.results["notes"].counts) == ([], {"notes": 1, "links": 1, "conflicts_unchecked": 1})


def test_the_index_follows_the_files_and_parses_only_what_changed(handbook, monkeypatch):
    handbook.write({"a.md": FRESH + "[[b#One]]", "b.md": FRESH + "# One", "c.md": FRESH}).audit()
    parsed = []
    monkeypatch.setattr(conversion, "parse_note", lambda text: parsed.append(text) or parse_note(text))
    (handbook.folder / "c.md").unlink()

    [flag] = handbook.write({"b.md": FRESH + "# Two"}).audit().flags

    assert (flag.code, parsed) == ("broken_anchor", [FRESH + "# Two"])
    assert dict(handbook.row.notes.values_list("path", "title")) == {"a.md": "", "b.md": "Two"}
    assert NoteText.objects.count() == 2


def test_many_notes_are_read_in_parallel_to_the_same_result(handbook):
    flags = handbook.write({f"{n}.md": FRESH + f"[[{n + 1}]]" for n in range(conversion.WORTH_PROCESSES)}).audit().flags

    assert [flag.target for flag in flags] == [str(conversion.WORTH_PROCESSES)]
