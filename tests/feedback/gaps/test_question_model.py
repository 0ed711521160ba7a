import json
import os
import random
import subprocess
import sys
from collections import Counter
from math import comb
from pathlib import Path

import pytest
from django.core.management import call_command

from feedback.gaps.grouping import reports
from feedback.gaps.grouping.backfill import behind, catch_up
from feedback.gaps.grouping.question_model import grouping_notice
from feedback.gaps.merging import merge_groups, split_group
from feedback.gaps.models import Fingerprint, Report
from feedback.gaps.status import resolve_group
from kebivo.core.models import Installation
from tests.support.embeddings import MODEL, QUESTION_MODEL

ASKED, REWORDED = "How do I reset my password?", "Hi, could you tell me how to reset my password?"
GENERAL, QUALIFIED = "Can I get a receipt for my order?", "Can I get an itemised receipt for my order?"


def catch_up_fully():
    for _ in range(5):
        catch_up()
    assert behind() is None


def models_used():
    return set(Fingerprint.objects.values_list("model", "search_model"))


def test_its_vectors_are_those_that_its_makers_publish(mpnet):
    texts = ["The weather is lovely today.", "It's so sunny outside!", "He drove to the stadium."]

    vectors = mpnet.embed(texts)

    assert (vectors @ vectors[0]).tolist() == pytest.approx([1, 0.6817, 0.0492], abs=1e-3)
    assert mpnet.embed(["word " * 900, texts[1]])[1] == pytest.approx(vectors[1], abs=1e-5)


def test_held_out_needs_are_joined(mpnet, project, tmp_path):
    lines = (Path(__file__).parents[2] / "cases/held_out_needs.jsonl").read_text().splitlines()
    needs = {wording: need["id"] for need in map(json.loads, lines) for wording in need["wordings"]}
    file = tmp_path / "asked.jsonl"
    file.write_text("\n".join(json.dumps({"question": q}) for q in random.Random(0).sample(list(needs), len(needs))))

    call_command("import_reports", project.name, str(file))

    rows = [(group, needs[question]) for group, question in Report.objects.values_list("group", "question")]
    right, joined, same = (
        sum(comb(count, 2) for count in Counter(keys).values()) for keys in (rows, *zip(*rows, strict=True))
    )
    assert right / joined >= 0.9
    assert right / same >= 0.25


def test_a_qualified_question_reopens_no_fix(mpnet, report, owner):
    resolve_group(fixed := report(GENERAL), by=owner, note="")

    assert report(QUALIFIED) != fixed
    fixed.refresh_from_db()
    assert fixed.status == "resolved"
    assert report("Sorry to bother you, but can I get a receipt for my order?") == fixed


def test_questions_in_another_language_are_not_joined_loosely(mpnet, report):
    asked = ["Wie kann ich eine Dienstreise buchen?", "Wo finde ich die Gehaltsabrechnung?", "Wer ist für mich da?"]

    assert len({report(each) for each in asked}) == 3


def test_old_vectors_catch_up_and_merges_and_splits_stay(mpnet, settings, report, owner):
    settings.QUESTION_MODEL = ""
    group = report(ASKED)
    apart = split_group(group, [report(REWORDED).fingerprints.last().pk], by=owner)
    merge_groups(report("Where is the canteen?"), into=group, by=owner)
    before = set(Fingerprint.objects.values_list("pk", "group"))
    settings.QUESTION_MODEL = QUESTION_MODEL

    catch_up_fully()

    assert (set(Fingerprint.objects.values_list("pk", "group")), models_used()) == (before, {(QUESTION_MODEL, MODEL)})
    assert (report(REWORDED), report("So where is the canteen?")) == (apart, group)


@pytest.mark.parametrize(("most", "joins_at_once"), [(500, True), (1, False)])
def test_a_rewording_that_comes_meanwhile_is_joined(mpnet, settings, report, monkeypatch, most, joins_at_once):
    settings.QUESTION_MODEL = ""
    group, _ = report(ASKED), report("Where is the canteen?")
    settings.QUESTION_MODEL = QUESTION_MODEL
    monkeypatch.setattr(reports, "BATCH_SIZE", most)

    assert (report(REWORDED) == group) is joins_at_once
    catch_up_fully()

    assert Report.objects.get(question=REWORDED).group == group


def test_the_sentence_model_stands_in_and_the_console_says_so(model, settings, report, owner, signed_in, tmp_path):
    Installation.objects.create()
    settings.QUESTION_MODEL = str(tmp_path)

    assert report(ASKED) == report(REWORDED)
    assert (models_used(), behind()) == ({(MODEL, MODEL)}, None)
    assert "A smaller model groups questions" in signed_in(owner).get("/admin/feedback/gapgroup/").text


def test_a_question_model_that_breaks_keeps_its_vectors(model, settings, report, tmp_path):
    Installation.objects.create()
    report(ASKED)
    settings.QUESTION_MODEL = str(tmp_path)
    Fingerprint.objects.update(model=str(tmp_path))

    report(REWORDED)
    catch_up_fully()

    assert models_used() == {(str(tmp_path), MODEL), ("", "")}
    assert "wording alone" in grouping_notice()


def test_vectors_for_notes_follow_the_sentence_model(mpnet, report):
    report(ASKED)
    before = Fingerprint.objects.values_list("vector", "search_vector", "serial").get()
    Fingerprint.objects.update(search_model="an older model", search_vector=b"")

    catch_up_fully()

    assert Fingerprint.objects.values_list("vector", "search_vector", "serial").get() == before


@pytest.mark.parametrize(("named", "expected"), [("", QUESTION_MODEL), ("/models/mine", ""), ("off", "")])
def test_whoever_names_a_sentence_model_is_given_no_other(named, expected):
    code = "from kebivo.settings import QUESTION_MODEL; print(QUESTION_MODEL)"
    env = os.environ | {"KEBIVO_EMBEDDING_MODEL": named}

    assert subprocess.check_output([sys.executable, "-c", code], env=env, text=True).strip() == expected
