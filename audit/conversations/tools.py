"""What a tool call did to files."""

import re
import shlex
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Any

import orjson

from audit.conversations.turns import READ, WRITE

READ_TOOLS = ("Read", "read_file", "read_text_file")
WRITE_TOOLS = ("Write", "Edit", "MultiEdit", "write_file", "edit_file")
SHELL_TOOLS = ("bash", "shell", "sh", "terminal", "run_command", "run_shell_command", "execute_command", "exec_command")

_NOT_THERE = re.compile(
    r"no such file|not exist|n't exist|not ?found|enoent|(?:cannot|can't|could not|couldn't) find", re.I
)
_FAILED = re.compile(
    r"""[\s{\["']*(?:<tool_use_error>|\w*(?:error|exception)\b|an error occurred|failed\b|\[errno|enoent|"""
    r"""traceback|no such file|"""
    r"(?:permission|access) denied|(?:the )?(?:file|path|note) (?:\S+ )?(?:was )?(?:not found|does not exist|"
    r"doesn't exist)|(?:the )?user (?:doesn't|rejected|denied))",
    re.I,
)
_OTHER_CAUSE = re.compile(
    r"too (?:large|big|long)|exceed|permission|denied|reject|doesn't want|is a directory|eisdir|timed? ?out|decod", re.I
)
_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.M)
_HERE_DOCUMENT = re.compile(r"<<-?\s*['\"]?(\w+)['\"]?([^\n]*)\n.*?(?:^\s*\1$|\Z)", re.S | re.M)


def touched_files(name: str, arguments: Any, reads: Collection[str], writes: Collection[str]) -> list[tuple[str, str]]:
    """Pairs of READ or WRITE and a path."""
    tool = name.rpartition("__")[2] if name.startswith("mcp__") else name
    if isinstance(arguments, str):
        with suppress(orjson.JSONDecodeError):
            arguments = orjson.loads(arguments)
    given = arguments if isinstance(arguments, dict) else {"input": arguments}
    path = given.get("file_path") or given.get("path")
    for kind, names in ((READ, (*READ_TOOLS, *reads)), (WRITE, (*WRITE_TOOLS, *writes, "apply_patch"))):
        if isinstance(path, str) and (tool in names or name in names):
            return [(kind, path)]
    if tool == "apply_patch":
        return [(WRITE, path.strip()) for path in _PATCHED.findall(str(given.get("input") or given.get("patch")))]
    if tool.lower() not in SHELL_TOOLS:
        return []
    commands = given.get("commands") or given.get("command") or given.get("cmd") or ""
    if isinstance(commands, list) and "commands" not in given:  # one command's arguments
        commands = commands[-1] if commands[1:2] in (["-c"], ["-lc"]) else shlex.join(map(str, commands))
    return [
        each for command in (commands if isinstance(commands, list) else [commands]) for each in _shell(str(command))
    ]


def has_failed(result: str, is_error: bool | None) -> bool:
    """A note that merely mentions an error was read all the same."""
    return is_error if is_error is not None else len(result) < 2000 and bool(_FAILED.match(result))


def was_missing(result: str) -> bool | None:
    """None where a failed read doesn't say why."""
    if _NOT_THERE.search(result[:2000]):
        return True
    if _OTHER_CAUSE.search(result[:2000]):
        return False
    return None


def _shell(command: str) -> Iterator[tuple[str, str]]:
    lexer = shlex.shlex(
        _HERE_DOCUMENT.sub(r"\2", command[:100_000]).replace("\n", " ; "), posix=True, punctuation_chars=True
    )
    lexer.whitespace_split = True
    steps: list[list[str]] = [[]]
    with suppress(ValueError):  # an unclosed quote
        for word in lexer:
            if word in (";", "&&", "||", "|", "&", "(", ")"):
                steps.append([])
            else:
                steps[-1].append(word)
    folder = ""
    for step in filter(None, steps):
        if step[0] == "cd" and step[1:]:
            folder = f"{step[1]}/" if step[1].startswith("/") else f"{folder}{step[1]}/"
        for kind, path in _step(step):
            if "." in path.rpartition("/")[2] and not any(mark in path for mark in "$*?"):
                yield kind, path if path.startswith("/") else folder + path


def _step(step: list[str]) -> Iterator[tuple[str, str]]:
    yield from ((WRITE, path) for mark, path in pairwise(step) if mark in (">", ">>", "&>", ">|"))
    end = next((n for n, word in enumerate(step) if word and not word.strip("<>&|")), len(step))
    start = 1 if step[0] in ("sudo", "git") else 0  # `git mv` and `git rm` do what `mv` and `rm` do
    program, *words = step[start:end] or [""]
    files = [word for word in words if word and not word.startswith("-") and not word.isdigit()]
    if program in ("mv", "cp") and len(files) > 1:
        *sources, target = files
        is_folder = "." not in target.rpartition("/")[2].lstrip(".")
        yield from ((WRITE, f"{target}/{source.rpartition('/')[2]}" if is_folder else target) for source in sources)
        yield from ((WRITE, source) for source in sources if program == "mv")
    elif program in ("tee", "rm"):
        yield from ((WRITE, path) for path in files)
    elif program == "sed" and any(re.match(r"-[a-zA-Z]*i|--in-place", word) for word in words):
        yield from ((WRITE, path) for path in files[1:])
    elif program in ("cat", "head", "tail") and len(files) == 1:
        yield READ, files[0]
