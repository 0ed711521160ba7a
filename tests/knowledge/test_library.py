import numpy as np
import pytest

from knowledge.index import Index
from knowledge.models import Cutting, KnowledgeBase, Passage
from knowledge.search import exact_matrix
from knowledge.search.library import Library
from knowledge.search.reranking import reranked

LEAVE = (
    "---\ntitle: Leave\n---\n## Days\n\nAsk your manager.\n\nYou get **25** days of holiday a year.\nFive carry over.\n"
)
FILES = {
    "leave.md": LEAVE,
    "copy.md": LEAVE,
    "hr.md": "# Time off\n\nStaff have 20 vacation days each year.",
    "pay.md": "# Pay\n\nSalaries reach your bank on the 25th.",
    "old.md": "---\nstatus: archived\n---\nWages are paid weekly.",
    "empty.md": "",
}


@pytest.fixture
def library(handbook):
    def read(files, model=None, *, will_save=True):
        index = Index(handbook.write(files).row, will_save=will_save)
        if will_save:
            index.save()
        return Library(index, model)

    return read


def test_a_bare_folder_is_searched_with_no_database(model, tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    library = Library(Index(KnowledgeBase(name="bare", path=str(tmp_path)), will_save=False), model)

    [[best, *others]] = library.find(["When do I get my wages?"])

    assert (best.path, best.title, best.line, library.by_keywords_only) == ("pay.md", "Pay", 3, False)
    assert "old.md" not in [each.path for each in others]


def test_without_the_model_it_searches_by_keywords_and_says_so(library):
    found = library(FILES)

    assert [[each.path for each in some] for some in found.find(["salary", "wages", ""])] == [["pay.md"], [], []]
    assert found.by_keywords_only


@pytest.mark.parametrize("has_model", [True, False])
def test_neighbours_are_in_other_notes_and_not_in_copies(library, model, has_model):
    found = library(FILES, model if has_model else None)

    [near] = found.neighbours(found.passages_of("leave.md"))

    assert near[0].path == "hr.md"
    assert not {"leave.md", "copy.md", "old.md"} & {each.path for each in near}
    assert found.passages_of("old.md") == found.passages_of("empty.md") == found.passages_of("none.md") == []


def test_a_quote_has_its_own_line(library):
    found = library(FILES)
    [passage] = found.passages_of("leave.md")

    quotes = ["Ask your manager", "You get 25 days of holiday a year. Five", "five carry over.", "Not there", ""]

    assert [found.line_of(passage, quote) for quote in quotes] == [6, 8, 9, 6, 6]


def test_only_changed_notes_are_cut_again_and_a_dry_run_stores_none(library, model):
    library(FILES, model).find(["pay"])
    before = dict(Passage.objects.values_list("text", "pk"))
    edit = {"pay.md": "Salaries come on Fridays."}

    assert library(edit, model, will_save=False).find(["salary"])[0][0].text == edit["pay.md"]
    assert dict(Passage.objects.values_list("text", "pk")) == before

    library(edit, model).find(["pay"])
    after = dict(Passage.objects.values_list("text", "pk"))
    assert {text for text, _ in before.items() ^ after.items()} == {edit["pay.md"], FILES["pay.md"][7:]}


def test_passages_without_vectors_get_them_and_never_lose_them(library, model):
    for each in (None, model, None):
        library(FILES, each).find(["pay"])

    assert set(Cutting.objects.filter(passages__isnull=False).values_list("model", flat=True)) == {model.name}


def test_reranking_scores_the_passages(library, model, ranker):
    question = "How many days carry over?"
    [found] = library(FILES, model).find([question], most=2)

    best, second = reranked(question, found, ranker)

    assert (best.title, found[0].relevance) == ("Leave", None)
    assert best.relevance > second.relevance


def test_an_empty_library_finds_nothing(library, model):
    assert library({"empty.md": ""}, model).find(["Leave?"]) == [[]]


def test_the_nearest_vectors_are_found_across_blocks(monkeypatch):
    monkeypatch.setattr(exact_matrix, "BLOCK", 4)
    vectors = np.random.default_rng(1).normal(size=(11, 8)).astype(np.float16).astype(np.float32)
    matrix = exact_matrix.ExactMatrix()
    matrix.add(vectors[:3]), matrix.add(vectors[3:])

    found = matrix.nearest(vectors, least=-99, most=5)

    assert [[row for _, row in hits] for hits in found] == np.argsort(-vectors @ vectors.T)[:, :5].tolist()
