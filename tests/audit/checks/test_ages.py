"""The age of a note that has no date of its own."""

import json
import os
import subprocess
from datetime import date

import pytest

from kebivo.site.setup_file.apply import apply_file
from knowledge.models import HistoryMemo, KnowledgeBase
from knowledge.sources import git
from tests.support.audits import FRESH

OLD, MONTHS_AGO, RECENT = "2024-03-01", "2026-01-10", "2026-05-30"


def text(name, version=1):
    return f"# {name}\n\n" + "".join(f"Line {n} of {name}.\n" for n in range(12)) + f"Draft {version}.\n"


def commit(handbook, day, files=None):
    handbook.write(files or {})
    handbook.commit(at=f"{day}T12:00:00Z")


def others(version=1):
    return {f"other-{n}.md": text(f"other {n}", version) for n in range(10)}


def stale(handbook, **options):
    return {flag.path: flag.message for flag in handbook.audit(**options).flags if flag.code == "stale_note"}


@pytest.fixture
def repository(handbook):
    commit(handbook.set(required_fields=[]), "2023-01-01", others())
    commit(handbook, OLD, {"old.md": text("old")})
    commit(handbook, MONTHS_AGO, {"middle.md": text("middle")})
    return handbook


def test_git_dates_a_note_and_an_import_proves_nothing(repository):
    assert stale(repository) == {
        "old.md": "Last changed on 2024-03-01 according to git, and due for review every 365 days."
    }
    assert repository.row.notes.get(path="middle.md").changed_on == date(2026, 1, 10)
    assert repository.row.notes.get(path="old.md").is_stale


@pytest.mark.parametrize("chosen", [{"stale_after_days": 100}, {"is_stale_after_set": True}])
def test_a_chosen_limit_replaces_the_year(repository, chosen):
    assert set(stale(repository.set(**chosen))) == {"old.md", "middle.md"}


def test_front_matter_has_the_first_word(repository):
    heads = {"dated": FRESH, "kept": "---\nstatus: archived\n---\n", "unusable": "---\nupdated: soon\n---\n"}
    commit(repository, OLD, {f"{name}.md": head + text(name) for name, head in heads.items()})
    commit(repository, MONTHS_AGO, {"often.md": "---\nreview_every: monthly\n---\n"})
    assert set(stale(repository)) == {"old.md", "often.md"}


@pytest.mark.parametrize("has_memo", [False, True])
def test_moves_and_sweeping_commits_leave_the_age_alone(repository, has_memo):
    if has_memo:
        repository.audit()
    repository.git("mv", "old.md", "moved é.md")
    commit(repository, RECENT)
    repository.git("mv", "moved é.md", "again.md")
    commit(repository, RECENT, others(2) | {"again.md": text("old", 2)})
    commit(repository, RECENT, {"old.md": "# Another note of that name\n"})
    repository.git("mv", "again.md", "staged.md")
    assert list(stale(repository)) == ["staged.md"]
    assert OLD in stale(repository)["staged.md"]


def test_an_edit_restarts_the_clock_before_and_after_its_commit(repository):
    repository.audit()
    assert not stale(repository.write({"old.md": text("old", 2)}))
    assert repository.row.findings.get().status == "fixed"
    commit(repository, RECENT)
    assert not stale(repository)


def test_a_rewritten_history_is_read_again(repository):
    commit(repository, RECENT, {"old.md": text("old", 2)})
    assert not stale(repository)
    repository.git("reset", "--hard", "HEAD~")
    assert list(stale(repository)) == ["old.md"]


def test_neither_a_shallow_clone_nor_a_files_time_dates_a_note(repository, tmp_path):
    clone = tmp_path / "clone"
    subprocess.run(["git", "clone", "-q", "--depth=2", f"file://{repository.folder}", clone], check=True)
    os.utime(clone / "old.md", (0, 0))
    assert not stale(repository.set(path=str(clone), stale_after_days=1))


def test_a_folder_inside_a_repository(repository):
    commit(repository, OLD, {"docs/inner.md": text("inner")})
    assert list(stale(repository.set(path=str(repository.folder / "docs")))) == ["inner.md"]


def test_a_later_run_reads_only_the_new_commits(repository, monkeypatch):
    repository.audit()
    head, logs, real = HistoryMemo.objects.get().memo["head"], [], git.git

    def watched(root, *arguments, **options):
        if arguments[0] == "log":
            logs.append(arguments[1])
        return real(root, *arguments, **options)

    monkeypatch.setattr(git, "git", watched)
    assert (list(stale(repository)), logs) == (["old.md"], [])
    commit(repository, RECENT, {"new.md": text("new")})
    assert list(stale(repository)) == ["old.md"]
    assert logs == [f"{head}..{HistoryMemo.objects.get().memo['head']}"]


def test_a_new_note_does_not_take_the_age_of_a_deleted_one_of_its_name(repository):
    (repository.folder / "old.md").unlink()
    commit(repository, RECENT)
    assert stale(repository.write({"old.md": text("another")})) == {}


def test_an_image_that_the_clone_lacks_does_not_matter(repository):
    commit(repository, RECENT, {"plan.png": "a plan"})
    blob = git.git(str(repository.folder), "rev-parse", "HEAD:plan.png").strip()
    (repository.folder / "plan.png").unlink()
    commit(repository, RECENT, {"map.png": "a plan."})
    (repository.folder / ".git/objects" / blob[:2] / blob[2:]).unlink()
    assert list(stale(repository)) == ["old.md"]


def test_a_damaged_history_is_said_and_closes_nothing(repository):
    repository.audit()
    HistoryMemo.objects.all().delete()
    first = git.git(str(repository.folder), "rev-parse", "HEAD~2").strip()
    (repository.folder / ".git/objects" / first[:2] / first[2:]).unlink()
    assert "git's history could not be read" in repository.audit().lines[0]["text"]
    assert repository.row.findings.get().status == "open"


def test_reading_the_history_leaves_gits_index_alone(repository):
    os.utime(repository.folder / "old.md", (0, 0))
    before = (repository.folder / ".git/index").read_bytes()

    assert list(stale(repository, checks="notes,writes")) == ["old.md"]
    assert (repository.folder / ".git/index").read_bytes() == before


def test_ninety_days_in_the_set_up_file_count_as_chosen(db, tmp_path):
    def limit(**keys):
        entry = {"name": "handbook", "path": str(tmp_path), **keys}
        (file := tmp_path / "setup.yaml").write_text(json.dumps({"knowledge_bases": [entry]}))
        apply_file(file)
        return KnowledgeBase.objects.get().stale_limits.undated

    assert limit() == 365
    assert limit(stale_after_days=90) == 90
