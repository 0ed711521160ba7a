"""A program written against a release must keep importing and calling what it did.

`VERSION-offered.txt` has what a release offers, each with its arguments or its members. `VERSION-internal.txt` has
every module's other public names: one that moves keeps its old import, and one that is deleted is marked with `-`.
"""

import ast
import inspect
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name

import pytest
from django.db.models import Model
from django.urls import reverse

HERE = Path(__file__).parent
OFFERED = [line for file in sorted(HERE.glob("*-offered.txt")) for line in file.read_text().splitlines()]
INTERNAL = [line.split() for file in sorted(HERE.glob("*-internal.txt")) for line in file.read_text().splitlines()]
CALLED = [line.replace("(", " (", 1).split(" ", 1) for line in OFFERED if "(" in line]
CLASSES = [line.split() for line in OFFERED if "(" not in line]


def test_each_offered_module_is_a_file_of_its_own():
    for name in {line.partition(":")[0] for line in OFFERED}:
        path = Path(import_module(name).__file__)
        assert path.as_posix().removesuffix(".py").removesuffix("/__init__").endswith(name.replace(".", "/"))


@pytest.mark.parametrize(("name", "arguments"), CALLED, ids=[name for name, _ in CALLED])
def test_every_call_that_a_release_took_is_still_taken(name, arguments):
    then = ast.parse(f"def released{arguments}: ...").body[0].args
    now = inspect.signature(resolve_name(name))
    in_order = [each.arg for each in then.args]
    by_name = [each.arg for each in then.kwonlyargs]
    required = in_order[: len(in_order) - len(then.defaults)]
    required += [name for name, default in zip(by_name, then.kw_defaults, strict=True) if default is None]

    assert list(now.parameters)[: len(in_order)] == in_order
    now.bind(*in_order, **dict.fromkeys(by_name))
    now.bind(**dict.fromkeys(required))
    if then.kwarg:
        assert now.parameters[then.kwarg.arg].kind is inspect.Parameter.VAR_KEYWORD


@pytest.mark.parametrize("line", CLASSES, ids=lambda line: line[0])
def test_a_class_keeps_its_fields_and_members(line):
    name, *members = line
    found = resolve_name(name)
    if issubclass(found, Model):
        known = {field.name for field in found._meta.fields}
    else:
        known = {*dir(found), *inspect.get_annotations(found)}

    assert set(members) <= known


def test_any_other_name_still_imports_unless_it_was_deleted():
    reverse("admin:index")  # loads the console's pages, as the server does
    missing = [
        f"{module}:{name}"
        for module, *names in INTERNAL
        for name in names
        if not name.startswith("-") and not hasattr(import_module(module), name)
    ]

    assert missing == []
