import io
import json

import pytest
from django.core.management import CommandError, call_command

from knowledge.models import Cutting, Note
from tests.support.coverage import COVERED, NOTES, UNCOVERED, UNSURE

QUOTE = "You can carry over 5 days of leave into the next year."


@pytest.fixture
def run(tmp_path):
    """On a bare folder, so these tests would fail if it touched the database."""
    for name, text in NOTES.items():
        (file := tmp_path / "notes" / name).parent.mkdir(exist_ok=True)
        file.write_text(text)

    def coverage(content, *options, what=str(tmp_path / "notes")):
        (file := tmp_path / "tickets").write_bytes(content.encode() if isinstance(content, str) else content)
        coverage.out, coverage.errors = io.StringIO(), io.StringIO()
        call_command("coverage", what, str(file), *options, stdout=coverage.out, stderr=coverage.errors)
        return coverage.out.getvalue()

    return coverage


def rows(run, *questions):
    content = "\n".join(json.dumps({"question": each}) for each in questions)
    return [json.loads(line) for line in run(content, "--format", "json").splitlines()]


def test_each_question_gets_a_line_in_order(ranker, run):
    found = rows(run, UNCOVERED, COVERED, UNSURE, "ลาป่วยได้กี่วัน", COVERED)

    assert [row["verdict"] for row in found] == ["uncovered", "covered", "unsure", "unsure", "covered"]
    assert found[1]["notes"][0] == {"path": "leave.md", "line": 5, "quote": QUOTE}
    assert "script" in found[3]["cause"]


def test_a_quote_has_a_sign_for_a_template_expression(ranker, run, tmp_path):
    (tmp_path / "notes/bikes.md").write_text('# Bikes\n\nAsk in {% channel "bikes" %} for a key to the bike shed.')

    [row] = rows(run, "How do I get a key to the bike shed?")

    assert row["notes"][0] == {"path": "bikes.md", "line": 3, "quote": "Ask in […] for a key to the bike shed."}


@pytest.mark.parametrize(
    ("question", "verdict", "cause"),
    [
        ("how many days of leeve can i carrry ovr", "covered", ""),
        ("My sister marries in Rome next spring, and I want to stay a while. " + COVERED, "covered", ""),
        ("I hardly had a break since the launch. Will my holiday be gone in January?", "unsure", "chatty"),
        ("vacation rollover", "unsure", "keywords"),
        ("can i keep unsued holliday", "unsure", "misspelt"),
        ("My soup came out far too salty. Would a potato rescue it?", "uncovered", ""),
    ],
)
def test_a_wording_that_scores_low_is_no_proof_that_the_answer_is_missing(ranker, run, question, verdict, cause):
    [row] = rows(run, question)

    assert (row["question"], row["verdict"]) == (question, verdict)
    assert cause in row["cause"]


def test_the_judge_is_shown_the_question_as_it_was_spelt(ranker, run, judge_server):
    judge = judge_server(uses="notes")

    rows(run, "can i carrry leave")

    assert [asked.data["question"] for asked in judge.asked] == ["can i carrry leave"]


def test_a_helpdesk_export_gets_a_summary_with_no_control_characters(ranker, run):
    export = f"Subject;Created;Closed\n{COVERED};3/4/26;5/4/26\n{UNCOVERED}\u202e;3/4/26;never\n"

    text = run(export.encode("utf-16"), "--column", "question=Subject")

    assert all(words in text for words in ("leave.md:5", QUOTE, "2 questions", "Not covered       1   50%"))
    assert "\u202e" not in text


def test_a_bad_row_is_named_and_the_rest_are_checked(run):
    with pytest.raises(CommandError, match="2 rows left out") as raised:
        run(f'{{"question": " "}}\nnot JSON\n{{"question": "{COVERED}"}}', "--format", "json")

    assert (raised.value.returncode, json.loads(run.out.getvalue())["question"]) == (2, COVERED)
    assert all(f"line {number}:" in run.errors.getvalue() for number in (1, 2))


@pytest.mark.parametrize(
    ("content", "cause"),
    [("", "empty"), ("question\n", "no questions"), ("a,b\n1,2", "no column"), ("PK\3\4", "workbook")],
)
def test_a_file_without_questions_is_refused(run, content, cause):
    with pytest.raises(CommandError, match=cause):
        run(content)


def test_a_folder_without_notes_is_refused(run, tmp_path):
    (tmp_path / "empty").mkdir()

    with pytest.raises(CommandError, match="no live note"):
        run(f"question\n{COVERED}", what=str(tmp_path / "empty"))


def test_a_knowledge_base_is_checked_by_name_and_nothing_is_stored(ranker, run, handbook, monkeypatch):
    monkeypatch.setattr("audit.management.base.database_exists", lambda: True)
    monkeypatch.setattr("audit.management.base.prepare_database", lambda: None)

    assert "leave.md:5" in run(f"question\n{COVERED}", what=handbook.write(NOTES).row.name)
    assert not Note.objects.exists()
    assert not Cutting.objects.exists()


@pytest.mark.parametrize("lacks", ["EMBEDDING_MODEL", "RERANK_MODEL", "files"])
def test_without_a_model_every_verdict_is_unsure_and_says_why(model, run, settings, tmp_path, lacks):
    setattr(settings, *(("RERANK_MODEL", str(tmp_path)) if lacks == "files" else (lacks, "")))

    found = rows(run, COVERED, UNCOVERED)

    assert [row["verdict"] for row in found] == ["unsure", "unsure"]
    assert found[0]["notes"][0]["quote"] == QUOTE
    assert ("could not be loaded" if lacks == "files" else lacks) in found[0]["cause"]
    assert found[0]["cause"] in run.errors.getvalue()


@pytest.mark.parametrize(
    ("reply", "verdict", "tier"),
    [
        ({"answers": ["ask your manager well before you plan to be away"]}, "covered", "judge"),
        ({"answers": []}, "uncovered", "judge"),
        ({"answers": ["You can sell 5 days of leave."]}, "unsure", "local"),
        ("Certainly!", "unsure", "local"),
    ],
)
def test_the_judge_decides_but_only_with_a_true_quote(ranker, run, judge_server, reply, verdict, tier):
    judge = judge_server(lambda asked: reply, uses="notes")

    covered, settled, uncovered = rows(run, COVERED, UNSURE, UNCOVERED)

    assert {asked.data["question"] for asked in judge.asked} == {COVERED, UNSURE, UNCOVERED}
    assert (settled["verdict"], settled["tier"]) == (verdict, tier)
    firm = ["covered", "uncovered"] if tier == "local" else [verdict, verdict]
    assert [covered["verdict"], uncovered["verdict"]] == firm
    assert ("judge" in settled["cause"]) == (verdict == "unsure")
    if verdict == "covered":
        quote = "Ask your manager well before you plan to be away"
        assert settled["notes"][0] == {"path": "leave.md", "line": 3, "quote": quote}


def test_the_judge_is_not_asked_unless_ops_allow_it(run, judge_server):
    judge = judge_server(uses="rubrics")

    assert (rows(run, UNSURE)[0]["verdict"], judge.asked) == ("unsure", [])


def test_a_search_by_keywords_never_proves_that_no_note_answers(run, judge_server):
    judge = judge_server(uses="notes")

    assert (rows(run, UNSURE)[0]["verdict"], len(judge.asked)) == ("unsure", 1)


def test_of_a_long_paragraph_one_sentence_is_quoted_with_its_own_line(ranker, run, tmp_path):
    others = "Plan your time away with the team, e.g. in the weekly call, so that the work is shared out.\n" * 3
    (tmp_path / "notes" / "leave.md").write_text(f"{others}{QUOTE}")

    assert rows(run, COVERED)[0]["notes"][0] == {"path": "leave.md", "line": 4, "quote": QUOTE}
