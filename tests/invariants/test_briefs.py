"""Whoever opens a brief, and whenever: it has nothing that its reader may not see, or that was erased."""

import pytest
from django.test import Client
from hypothesis import strategies as st
from hypothesis.stateful import rule

from audit.briefs.drafts import make_drafts
from audit.briefs.links import brief_path
from audit.models import Draft
from feedback.gaps.grouping.reports import group_pending
from feedback.gaps.models import GapGroup, GapWork, Report
from kebivo.core.models import Project
from kebivo.site.erasure import erase
from knowledge.index import Index
from knowledge.models import KnowledgeBase, Note, Passage
from knowledge.search.chunking import cut_notes
from tests.support.machines import TEAMS, Company, people, pick, picks, run_machine, teams


def quote_all(asked):
    lines = [{"quote": f"The {team}-only rule holds.", "missing": "nothing", "about": ""} for team in TEAMS]
    return {"lines": [*lines, {"quote": "", "missing": "amount", "about": asked.data["question"]}]}


class Briefs(Company):
    judge = folder = None

    def __init__(self):
        super().__init__()
        self.judge.script = quote_all
        owners = {name: team.pk for name, team in self.teams.items()}
        Index(KnowledgeBase.objects.create(name="kb", path=self.folder, owners=owners), will_save=True).save()
        cut_notes(None, only=KnowledgeBase.objects.get())
        project = Project.objects.create(name="support", grouping="exact", fallback_team=self.teams["hr"])
        for name in TEAMS:
            Report.objects.create(
                project=project, question=f"Ask-{name}?", correction=f"Say-{name}", user_reference=name
            )
        group_pending()
        for group, note in zip(GapGroup.objects.all(), Note.objects.all(), strict=True):
            GapWork.objects.create(group=group, note=note, passage=Passage.objects.get(cutting__digest=note.content_id))

    @rule(who=people, number=picks, team=teams)
    def hand_over(self, who, number, team):
        self.press(who, pick(GapGroup.objects.order_by("pk"), number), "hand", team=self.teams[team].pk)

    @rule(who=people, one=picks, other=picks)
    def merge(self, who, one, other):
        gaps = GapGroup.objects.order_by("pk")
        self.press(who, pick(gaps, one), "merge", gap=pick(gaps, other).pk)

    @rule(name=teams)
    def erase_an_asker(self, name):
        erase(user=name)
        assert f"Ask-{name}" not in str(list(Draft.objects.values()))

    @rule(is_failing=st.booleans())
    def let_the_worker_run(self, is_failing):
        self.judge.script = (lambda asked: (400, b"")) if is_failing else quote_all
        make_drafts()

    @rule(who=people, tries_again=st.booleans())
    def open_a_brief(self, who, tries_again):
        user, client, path = self.person(who), Client(), brief_path(list(GapGroup.objects.values_list("pk", flat=True)))
        client.force_login(user)
        if tries_again:
            client.post(path)
        text = client.get(f"{path}&download=1").text
        notes = set(Note.objects.visible_to(user).values_list("team__name", flat=True))
        assert {name for name in TEAMS if f"{name}-only" in text} <= notes
        own = Report.objects.filter(group__in=GapGroup.objects.visible_to(user)) if user.is_active else ()
        askers = {report.user_reference for report in own} - {""}
        assert {name for name in TEAMS if f"Ask-{name}" in text} == askers
        assert {name for name in TEAMS if f"Say-{name}" in text} == askers


@pytest.mark.django_db
def test_briefs(judge_server, tmp_path):
    for team in TEAMS:
        (tmp_path / team).mkdir()
        (tmp_path / team / "rules.md").write_text(f"The {team}-only rule holds.")
    Briefs.judge, Briefs.folder = judge_server(), str(tmp_path)
    run_machine(Briefs, examples=6, steps=25)
