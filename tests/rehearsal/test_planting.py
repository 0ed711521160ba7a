import json
from collections import Counter
from datetime import date
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.rehearsal import links, material, planting, staff, texts
from tests.rehearsal.__main__ import main
from tests.rehearsal.records import CHANGED, CONTRADICTION, KINDS, MISSING, RENAMED, REVERTED, Fix
from tests.rehearsal.retrieval import Index
from tests.rehearsal.truth import Truth


@pytest.fixture(scope="module")
def company(tmp_path_factory):
    notes = material.write_own_notes(tmp_path_factory.mktemp("notes"), date(2026, 6, 1))
    return material.load(notes, [material.OWN_QUESTIONS])


def scene_of(company, faults=(), fixes=()):
    return planting.Scene(Truth(company), company.notes, Index(company.notes), faults, company.writing_teams, fixes)


@given(st.integers(1, 56), st.integers())
def test_each_kind_is_planned_three_times_with_days_left_to_find_it(days, seed):
    planned = planting.schedule(days, seed)

    assert Counter(kind for _, kind in planned) == dict.fromkeys(KINDS, 3)
    assert all(1 <= day <= planting.last_planting_day(days) for day, _ in planned)
    assert planned == planting.schedule(days, seed)


def test_a_kind_is_spread_over_the_teams_and_never_shares_a_note(company):
    faults = []
    for kind in (MISSING, CHANGED, CONTRADICTION, RENAMED) * 3:
        faults.append(planting.choose(kind, scene_of(company, faults), Random(1)))

    touched = [path for fault in faults for path in {fault.path, *fault.changes}]
    assert len(touched) == len(set(touched))
    assert len({fault.teams[0] for fault in faults if fault.kind == MISSING}) == 3


def test_a_changed_figure_makes_the_old_reply_wrong_and_the_new_one_right(company):
    scene = scene_of(company)
    fault = planting.choose(CHANGED, scene, Random(1))
    scene.truth.change_figure(fault.path, *fault.figures)

    assert not scene.truth.is_answered(fault.questions[0], scene.index)
    assert scene.truth.is_answered(fault.questions[0], Index(company.notes | fault.changes))


def test_only_a_proved_fix_is_reverted(company):
    fix = Fix(
        "/gap/", "office/first-aid.md", "There is a first aid kit in each kitchen.", ("Where is the first aid kit?",)
    )

    assert planting.choose(REVERTED, scene_of(company), Random(1)) is None
    assert fix.added not in planting.choose(REVERTED, scene_of(company, fixes=[fix]), Random(1)).changes[fix.path]


def test_a_fault_is_asked_about_from_its_first_day(company):
    fault = planting.choose(MISSING, scene_of(company), Random(1))
    asked = staff.questions_of(fault.day, company.subjects, [fault], seed=1)

    assert 30 <= len({question.minute for question in asked}) == len(asked) <= 40
    assert any(question.text in fault.questions for question in asked)


@given(st.integers(2, 999), st.sampled_from(["£{}", "{} days", "{}%"]))
def test_only_the_figure_itself_is_replaced(number, shape):
    [old] = texts.figures(f"The limit is {shape.format(number)}, see step 1 at 10:30.")
    others = f"{shape.format(f'1{number}')} and {number} hours"

    assert old.replaced_by(old.raised, f"{old}, {others}") == f"{old.raised}, {others}"


@pytest.mark.parametrize(
    ("target", "is_broken"),
    [("b.md", False), ("/hr/b/", False), ("b.md#my-pay", False), ("/old/", False), ("c.md", True), ("b.md#x", True)],
)
def test_links_are_checked(target, is_broken):
    files = {"hr/a.md": "", "hr/b.md": "---\nredirect_from:\n  - /old/\n---\n## My pay"}

    assert links.is_broken(target, "hr/a.md", files) == is_broken


def test_csv_as_people_save_it_gives_wordings_of_one_subject(company, tmp_path):
    rows = "Question,Notes,Quote\r\n" + "".join(f"{q},people/pay.md,on the 25th\r\n\r\n" for q in ("Payday?", "When?"))
    (tmp_path / "q.CSV").write_text(rows, "utf-8-sig")

    [subject] = material.load(company.folder, [tmp_path / "q.CSV"]).subjects
    assert subject == material.Subject(("Payday?", "When?"), ("people/pay.md",), "on the 25th")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{", "q.jsonl:1: this line is not JSON"),
        ("", "have no question"),
        ('{"notes": []}', "there is no `question`"),
        ('{"question": 5}', "`question` must be text"),
        (json.dumps({"question": "?", "notes": ["gone.md"]}), "no note gone.md"),
        (json.dumps({"question": "?", "notes": ["index.md"], "quote": "Zebras"}), "in none of its `notes`"),
    ],
)
def test_bad_input_is_refused_with_its_cause(company, tmp_path, capsys, line, cause):
    (tmp_path / "q.jsonl").write_text(line)

    assert main(["--notes", str(company.folder), "--questions", str(tmp_path / "q.jsonl")]) == 2
    assert cause in capsys.readouterr().err
