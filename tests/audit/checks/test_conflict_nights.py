"""The search for conflicts from night to night: what it asks, in what order, and how it goes on after a cut."""

from datetime import timedelta
from itertools import product

import pytest

from audit.checks.checkpoints import save_bookmark
from audit.checks.notes import conflict_inputs
from audit.checks.notes.verdicts import StoredVerdicts
from audit.models import Finding
from audit.results import Bookmark
from kebivo.core.llm.embeddings import load_model
from knowledge.conflicts import comparing, judging, plain, prompt
from knowledge.index import Index
from knowledge.models import Cutting, Passage
from knowledge.search import chunking, cuttings
from knowledge.search.library import Library
from tests.support.audits import FRESH, NOW
from tests.support.conflicts import BANNED, INVITED, LAPTOPS, finding, pairs_in, times_asked

pytestmark = pytest.mark.usefixtures("model")
DAY = timedelta(days=1)
NOTES = {
    f"{thing}-{verb}.md": f"{FRESH}# {thing}\nAsk the office to {verb} your {thing}.\n## Help\nWe {verb} a {thing}."
    for thing, verb in product(("badge", "phone", "chair"), ("order", "repair", "replace"))
}


@pytest.fixture
def judge(judge_server, monkeypatch, settings):
    """With small prompts, so that a few notes take many."""
    monkeypatch.setattr(prompt, "room", lambda: 350)
    settings.LLM_CONCURRENCY = 1
    return judge_server(finding((BANNED, INVITED)), uses="notes")


def line(handbook, night=0):
    return handbook.audit(now=NOW + night * DAY).lines[0]


def test_only_the_pairs_of_a_changed_passage_are_asked_and_a_quiet_night_loads_none(handbook, judge, monkeypatch):
    assert line(handbook.write(NOTES))["light"] == "green"
    first = set(times_asked(judge))

    line(handbook.write({"badge-order.md": NOTES["badge-order.md"] + " It takes a while."}), 1)

    new = set(times_asked(judge)) - first
    assert new
    assert max(times_asked(judge).values()) == 1
    assert all(
        any(text.startswith(("We order a badge", "Ask the office to order your badge")) for _, text in pair)
        for pair in new
    )
    monkeypatch.delattr(Library, "passages_of")
    assert line(handbook, 2)["light"] == "green"


def test_what_the_budget_leaves_waits_in_amber_and_goes_on(handbook, judge, settings):
    settings.LLM_DAILY_TOKENS = 3_500
    outcome = handbook.write(NOTES | LAPTOPS).audit()
    assert outcome.lines[0]["light"] == "amber"
    assert "notes waiting for the judge" in outcome.lines[0]["text"]
    assert "budget" in outcome.remarks[0]
    assert judge.asked

    settings.LLM_DAILY_TOKENS = 0

    assert line(handbook)["text"].startswith("Notes: 1 conflict")
    assert "waiting" not in line(handbook)["text"]
    assert max(times_asked(judge).values()) == 1


@pytest.mark.parametrize("reply", [(401, {}), "All is well.", {"conflicts": "none"}])
def test_a_judge_that_fails_clears_nothing(handbook, judge, reply):
    script, judge.script = judge.script, lambda asked: reply
    failed = line(handbook.write(LAPTOPS))
    assert failed["light"] == "amber"
    assert failed["text"].endswith("3 notes waiting for the judge, which failed")

    judge.script = script

    assert line(handbook, 1)["text"] == "Notes: 1 conflict (1 new); 3 notes checked"


def test_a_killed_audit_asks_nothing_again(handbook, judge, monkeypatch):
    keep, kept = StoredVerdicts.keep, []

    def dying(self, verdicts):
        kept.append(verdicts)
        if len(kept) == 2:
            raise SystemExit
        keep(self, verdicts)

    monkeypatch.setattr(judging, "REQUESTS_AT_ONCE", 2)
    monkeypatch.setattr(StoredVerdicts, "keep", dying)
    with pytest.raises(SystemExit):
        handbook.write(NOTES | LAPTOPS).audit()
    assert len(judge.asked) == 4

    assert line(handbook, 1)["text"] == "Notes: 1 conflict; 12 notes checked"
    assert max(times_asked(judge).values()) == 1


def test_out_of_time_it_keeps_its_vectors_and_then_its_rounds(handbook, monkeypatch):
    monkeypatch.setattr(cuttings, "TEXTS_AT_ONCE", 4)
    monkeypatch.setattr(comparing, "PLAIN_ROUND", 4)
    monkeypatch.setattr(comparing, "FEW_NOTES", 5)
    monkeypatch.setattr(conflict_inputs, "LOCAL_SECONDS", -1)
    first = line(handbook.write(NOTES))
    assert (first["light"], Cutting.objects.count()) == ("amber", 4)
    assert first["text"].endswith("9 notes still to be compared for conflicts")

    monkeypatch.setattr(comparing, "FEW_NOTES", 9)
    assert line(handbook, 1)["text"].endswith("7 notes still to be compared for conflicts")

    compared, plain_conflicts = [], plain.claims_among
    monkeypatch.setattr(comparing, "FEW_NOTES", 0)
    monkeypatch.setattr(conflict_inputs, "LOCAL_SECONDS", 3_600)
    monkeypatch.setattr(
        plain, "claims_among", lambda passages, library: compared.extend(passages) or plain_conflicts([], library)
    )
    assert line(handbook, 2)["light"] == "green"
    assert len({passage.path for passage in compared}) == 7


def test_a_note_that_a_worker_cuts_during_the_audit_is_not_cut_again(handbook, monkeypatch):
    index, cut, seen = Index(handbook.write(NOTES).row, will_save=True), chunking.cut, []
    index.save()
    monkeypatch.setattr(cuttings, "CUT_AT_ONCE", 2)

    def cut_beside_a_worker(texts, model, known):
        seen.extend(texts)
        chunking.cut_notes(model, only=handbook.row)
        return cut(texts, model, known)

    monkeypatch.setattr(cuttings, "cut", cut_beside_a_worker)
    found = dict(cuttings.cuttings_of(index, {index.digest_of(path): path for path in NOTES}, load_model()))

    assert (len(seen), len(found), all(found.values())) == (2, 9, True)


@pytest.mark.parametrize("reader", ["audit", "worker"])
def test_an_edit_embeds_only_the_passage_that_it_changed(handbook, monkeypatch, reader):
    def read():
        index = Index(handbook.row, will_save=True)
        index.save()
        if reader == "audit":
            list(cuttings.cuttings_of(index, {index.digest_of(path): path for path in NOTES}, model))
        chunking.cut_notes(model, only=handbook.row)

    model, seen = load_model(), []
    handbook.write(NOTES), read()
    embed = model.embed
    monkeypatch.setattr(model, "embed", lambda texts: seen.extend(texts) or embed(texts))

    handbook.write({"badge-order.md": NOTES["badge-order.md"] + " It takes a while."}), read()

    assert seen == ["badge › Help. We order a badge. It takes a while."]
    assert Passage.objects.exclude(vector=b"").count() == 2 * len(NOTES)


def test_an_edit_goes_first_and_then_what_agents_cite(handbook, judge, settings, monkeypatch):
    monkeypatch.setattr(comparing, "JUDGED_ROUND", 1)
    save_bookmark(handbook.row, "cited", Bookmark(state={"phone-repair.md": NOW.timestamp()}))
    settings.LLM_USES = "rubrics"
    line(handbook.write(NOTES))
    settings.LLM_USES, order, compare = "notes", [], judging.JudgeTier.compare
    monkeypatch.setattr(
        judging.JudgeTier, "compare", lambda self, paths, *rest: order.extend(paths) or compare(self, paths, *rest)
    )

    line(handbook.write({"chair-replace.md": NOTES["chair-replace.md"] + " Soon."}), 1)

    assert order[:2] == ["chair-replace.md", "phone-repair.md"]
    assert all(
        "chair-replace.md" in judge.asked[0].text and "chair" in str(pair) for pair in pairs_in(judge.asked[0].data)
    )


def test_a_full_reply_does_not_clear_the_pairs_that_it_had_no_room_for(handbook, judge_server, monkeypatch):
    monkeypatch.setattr(prompt, "MOST_IN_A_REPLY", 1)
    judge = judge_server(finding((BANNED, INVITED)))
    assert "waiting for the judge" in line(handbook.write(LAPTOPS))["text"]

    judge.script = finding((BANNED, "a dock for a laptop"))
    line(handbook, 1)

    assert Finding.objects.filter(status="open").count() == 2


def test_long_passages_in_chinese_fit_and_are_quoted(handbook, judge_server):
    one, other = "员工每年有十天年假", "员工每年有二十天年假"
    judge_server(finding((one, other)))
    notes = {"a.md": FRESH + "请假须知" * 240 + one, "b.md": FRESH + "请假须知" * 240 + other}

    assert line(handbook.write(notes))["text"] == "Notes: 1 conflict; 2 notes checked"
    assert one in Finding.objects.get().message


def test_a_note_with_too_many_passages_is_named(handbook, monkeypatch):
    monkeypatch.setattr(conflict_inputs, "MOST_IN_A_NOTE", 2)
    handbook.write({"long.md": NOTES["badge-order.md"], **LAPTOPS}).audit()

    outcome = handbook.audit()

    assert outcome.lines[0]["text"].endswith("1 note too long to check in full for conflicts")
    assert outcome.remarks == ["Only the start of 'long.md' was checked for conflicts."]
