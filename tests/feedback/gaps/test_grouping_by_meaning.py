import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from feedback.gaps.grouping.backfill import behind, catch_up
from feedback.gaps.merging import merge_groups, similar_groups, split_group, undo_regrouping
from feedback.gaps.models import MERGED, Fingerprint, GapGroup, GroupChange, Report
from feedback.gaps.status import resolve_group
from kebivo.core.links import console_path
from kebivo.core.models import Installation, Project
from kebivo.lib.errors import Refusal
from tests.support.embeddings import MODEL

PAIRS = [
    json.loads(line) for line in (Path(__file__).parents[2] / "cases/question_pairs.jsonl").read_text().splitlines()
]
ASKED, REWORDED = "How do I reset my password?", "Can you tell me how to reset my password?"
MAC, WINDOWS = "How do I install the VPN on Mac?", "How do I install the VPN on Windows?"


def methods(group):
    return list(group.fingerprints.order_by("pk").values_list("match_method", flat=True))


def test_rewordings_join_and_near_misses_stay_apart(model, report):
    joined = {True: 0, False: 0}
    for number, pair in enumerate(PAIRS):
        project = Project.objects.create(name=str(number))
        joined[pair["same"]] += report(pair["a"], project=project) == report(pair["b"], project=project)

    assert joined[True] >= 14
    assert joined[False] <= 3


def test_a_rewording_reopens_a_resolved_group(model, report, owner):
    resolve_group(group := report(ASKED), by=owner, note="")

    again = report(REWORDED)

    assert (again, again.status, methods(again)) == (group, "open", ["exact", "similar"])


def test_corrections_and_exact_projects_group_by_wording(model, report, other_project):
    Project.objects.filter(pk=other_project.pk).update(grouping="exact")

    for fields in ({"event_type": "knowledge_correction"}, {"project": other_project}):
        assert report(ASKED, **fields) != report(REWORDED, **fields)


def test_without_a_model_the_console_says_why_and_reports_catch_up(model, settings, report, owner, signed_in, tmp_path):
    Installation.objects.create()
    settings.EMBEDDING_MODEL = str(tmp_path)
    first, second = report(ASKED), report(REWORDED)
    assert first != second
    assert "could not be loaded" in signed_in(owner).get("/admin/feedback/gapgroup/").text

    settings.EMBEDDING_MODEL = MODEL
    catch_up()

    assert behind() is None
    assert {each.group for each in Report.objects.all()} == {first}
    assert signed_in(owner).get(console_path(second)).url == console_path(first)


def test_another_model_embeds_again_and_moves_nothing(model, report, owner):
    group = report(ASKED)
    apart = split_group(group, [report(REWORDED).fingerprints.last().pk], by=owner)
    Fingerprint.objects.update(model="an older model")

    catch_up()

    assert set(Fingerprint.objects.values_list("model", flat=True)) == {MODEL}
    assert (report(ASKED), report(REWORDED)) == (group, apart)


def test_an_owner_merges_a_similar_group_and_undoes_it(model, report, owner, outsider, signed_in):
    mac, windows, client = report(MAC), report(WINDOWS), signed_in(owner)
    assert (similar_groups(mac, owner), similar_groups(mac, outsider)) == ([windows], [])

    page = client.post(console_path(mac), {"do": "merge", "gap": windows.pk}, follow=True)
    assert "Moved by a person" in page.text
    assert (report(WINDOWS), methods(mac)) == (mac, ["exact", "manual"])

    client.post(console_path(mac), {"do": "undo", "change": mac.history.get(kind="merged").pk})
    assert [report(question).occurrence_count for question in (MAC, WINDOWS)] == [2, 3]


def test_nobody_merges_another_teams_group(report, owner, other_project, project, it, signed_in):
    mine, theirs = report("mine"), report("theirs")
    theirs.teams.set([it])

    assert signed_in(owner).post(console_path(mine), {"do": "merge", "gap": theirs.pk}).status_code == 422


@pytest.mark.django_db
@settings(max_examples=25)
@given(st.lists(st.tuples(st.sampled_from("msur"), st.integers(0, 9), st.integers(0, 9)), max_size=12))
def test_no_regrouping_loses_a_report(report, owner, steps):
    project = Project.objects.create(name=str(Project.objects.count()))
    for n in range(4):
        report(str(n), project=project)
    for move, a, b in steps:
        groups = list(project.gap_groups.exclude(status=MERGED).order_by("pk"))
        one, other = groups[a % len(groups)], groups[b % len(groups)]
        changes = list(GroupChange.objects.filter(group__project=project, undo__isnull=False))
        try:
            if move == "m":
                merge_groups(one, into=other, by=owner)
            elif move == "s":
                split_group(one, [one.fingerprints.last().pk], by=owner)
            elif move == "u" and changes:
                undo_regrouping(changes[a % len(changes)], by=owner)
            else:
                report(str(a), project=project)
        except Refusal:
            continue

    for group in GapGroup.objects.filter(project=project):
        assert group.occurrence_count == group.reports.count()
        assert group.fingerprints.filter(is_lead=True).count() == (group.status != MERGED)
        assert not group.reports.exclude(fingerprint__group=group).exists()
