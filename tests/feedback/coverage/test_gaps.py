from datetime import timedelta

import pytest
from django.utils import timezone

from feedback.coverage import gaps
from feedback.coverage.gaps import due_bases, judge_gaps
from feedback.coverage.models import GapVerdict
from kebivo.core.links import console_path
from kebivo.site.erasure import erase
from knowledge.index import Index
from knowledge.models import ProjectLink
from knowledge.search.chunking import cut_notes
from tests.support.coverage import COVERED, NOTES, UNCOVERED, UNSURE

NO_NOTE, NOT_YET, CANT_TELL = "No note seems to cover this", "been checked yet", "tell whether the notes answer"
EDITED = "so it may be resolved"


@pytest.fixture
def write(handbook, project, model):
    def and_read(files):
        Index(handbook.write(files).row, will_save=True).save()
        cut_notes(model)

    ProjectLink.objects.create(project=project, knowledge_base=handbook.row)
    and_read(NOTES)
    return and_read


@pytest.fixture
def said(signed_in, owner):
    def on_the_page(group):
        page = signed_in(owner).get(console_path(group)).text
        return [each for each in (NO_NOTE, NOT_YET, CANT_TELL, EDITED, "the agent missed it") if each in page]

    return on_the_page


def test_a_page_says_only_what_a_worker_has_found(ranker, write, report, said):
    groups = [report(each) for each in (COVERED, UNSURE, UNCOVERED)]
    assert [said(each) for each in groups] == [[NOT_YET]] * 3

    judge_gaps()

    assert [said(each) for each in groups] == [["the agent missed it"], [CANT_TELL], [NO_NOTE]]
    assert due_bases() == []


def test_a_verdict_follows_the_notes(ranker, write, report, said, handbook):
    group = report(UNCOVERED)
    judge_gaps()

    write({"pension.md": "# Pension\n\nThere is a pension scheme for all staff."})
    assert said(group) == [NOT_YET]
    judge_gaps()
    assert said(group) == [EDITED]

    (handbook.folder / "pension.md").unlink()
    write({})
    assert said(group) == [NOT_YET]
    judge_gaps()
    assert said(group) == [NO_NOTE]


def test_a_verdict_by_earlier_rules_is_made_again(ranker, write, report, said, monkeypatch):
    group = report(UNSURE)
    with monkeypatch.context() as earlier:
        earlier.setattr(gaps, "VERSION", 0)
        judge_gaps()
    GapVerdict.objects.update(verdict="uncovered")

    judge_gaps()

    assert (said(group), due_bases()) == ([CANT_TELL], [])


def test_an_edit_elsewhere_has_nothing_reranked(ranker, write, report, said, monkeypatch):
    write({f"leave-{n}.md": f"# Leave\n\nTeam {n} plans its days of leave in January." for n in range(12)})
    group = report(COVERED)
    judge_gaps()
    ranked = []
    monkeypatch.setattr(ranker, "rank", ranked.append)

    write({"it/vpn.md": "# VPN\n\nAsk IT for the client."})
    judge_gaps()

    assert (ranked, due_bases(), said(group)) == ([], [], ["the agent missed it"])


def test_a_reranker_that_cannot_be_loaded_is_named_and_tried_again(write, report, said, settings, tmp_path):
    settings.RERANK_MODEL, group = str(tmp_path), report(UNCOVERED)

    judge_gaps()

    assert (said(group), due_bases()) == ([CANT_TELL], [])
    assert "reranker" in GapVerdict.objects.get().cause
    GapVerdict.objects.update(failed_at=timezone.now() - timedelta(hours=1))
    assert due_bases()


def test_with_the_reranker_off_nothing_waits(write, report, said, settings):
    settings.RERANK_MODEL = ""

    assert (said(report(UNCOVERED)), due_bases()) == ([CANT_TELL], [])


def test_a_judge_that_is_turned_on_later_settles_what_was_unsure(ranker, write, report, said, judge_server):
    group = report(UNSURE)
    judge_gaps()

    judge = judge_server(lambda asked: "Certainly!", uses="notes")
    judge_gaps()
    assert said(group) == [CANT_TELL]

    judge.script = lambda asked: None
    GapVerdict.objects.update(failed_at=timezone.now() - timedelta(hours=1))
    judge_gaps()
    assert (said(group), GapVerdict.objects.get().tier) == ([NO_NOTE], "judge")


def test_one_question_that_raises_blocks_no_other(ranker, write, report, said, monkeypatch):
    bad, good, rank = report(UNSURE), report(UNCOVERED), ranker.rank
    monkeypatch.setattr(ranker, "rank", lambda pairs: 1 / 0 if pairs[0][0] == UNSURE else rank(pairs))

    judge_gaps()

    assert (said(bad), said(good), due_bases()) == ([CANT_TELL], [NO_NOTE], [])


def test_only_the_most_asked_are_judged(ranker, write, report, said, monkeypatch):
    monkeypatch.setattr(gaps, "MOST_GAPS", 1)
    often, _, seldom = report(UNCOVERED), report(UNCOVERED), report(COVERED)

    judge_gaps()

    assert (said(often), said(seldom), due_bases()) == ([NO_NOTE], [NOT_YET], [])


def test_an_erased_question_loses_its_verdict_for_good(ranker, write, report):
    report(COVERED, user_reference="u1")
    judge_gaps()
    assert GapVerdict.objects.exists()

    erase(user="u1")

    assert (GapVerdict.objects.count(), due_bases()) == (0, [])
