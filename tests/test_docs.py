"""The docs name the commands, flags, settings and pages that exist, and no others."""

import re
from pathlib import Path

from django.core.management import get_commands, load_command_class

from kebivo.cli import USAGE

ROOT = Path(__file__).parent.parent
PAGES = {file: file.read_text(encoding="utf-8") for file in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]}
# The rehearsal is a program of its own, with its own flags.
TEXT = "\n".join(text for file, text in PAGES.items() if file.name != "rehearsal.md")
CODE = re.findall(r"(?<!`)`([^`\n]+)`", TEXT) + [
    line for block in re.findall(r"```(?:sh|console|cron)\n(.*?)```", TEXT, re.DOTALL) for line in block.splitlines()
]
OWN_COMMANDS = {name for name, app in get_commands().items() if app.startswith(("kebivo", "audit", "feedback"))}
FLAG = r"(?<![\w-])--[a-z][a-z-]+"
CLAUDE_CODES_FLAGS = {"--output-format"}


def flags_of(name):
    parser = load_command_class(get_commands()[name], name).create_parser("kebivo", name)
    return set(re.findall(FLAG, parser.format_help()))


def settings_in(text):
    return set(re.findall(r"KEBIVO_[A-Z_]*[A-Z]\b", text))


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", re.sub(r"(?s)```.*?```", "", PAGES[page]))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_each_command_that_is_shown_exists_and_takes_its_flags():
    shown = [
        found.groups() for code in CODE for found in re.finditer(r"(?:^|bin/|\$[( ])kebivo ([a-z_]+)([^#)]*)", code)
    ]

    assert {name for name, _ in shown} - set(get_commands()) == set()
    assert [(name, flag) for name, rest in shown for flag in set(re.findall(FLAG, rest)) - flags_of(name)] == []
    assert len(shown) > 20


def test_the_docs_and_the_commands_have_the_same_flags():
    real = set().union(*map(flags_of, OWN_COMMANDS))
    alone = {
        flag
        for code in CODE
        if code.split(" ")[0] in OWN_COMMANDS or code.startswith("--")
        for flag in re.findall(FLAG, code)
    }

    assert alone - real - CLAUDE_CODES_FLAGS == set()
    assert real - flags_of("check") - set(re.findall(FLAG, TEXT)) == set()


def test_each_command_is_in_the_table_and_the_usage():
    table = PAGES[ROOT / "docs" / "configuration.md"].partition("## Commands")[2]

    assert OWN_COMMANDS - set(re.findall(r"`([a-z_]+)", table)) == set()
    assert set(re.findall(r"(?m)^  ([a-z_]+)  ", USAGE)) == OWN_COMMANDS


def test_the_docs_and_the_code_have_the_same_settings(settings):
    def read(*packages):
        return settings_in("".join(f.read_text(encoding="utf-8") for p in packages for f in (ROOT / p).rglob("*.py")))

    real = read("kebivo", "audit", "feedback", "knowledge") | {
        f"KEBIVO_KEEP_{kind.upper()}_DAYS" for kind in settings.KEEP_DAYS
    }
    for_tests = {name for name in read("tests") if name.startswith("KEBIVO_TEST_")}

    assert settings_in(TEXT) - for_tests == real


def test_each_link_leads_to_a_file_and_its_heading():
    broken = []
    for page, text in PAGES.items():
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", re.sub(r"(?s)```.*?```", "", text)):
            target = (page.parent / path).resolve() if path else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{page.name}: {path}#{anchor}")

    assert broken == []
