"""Uploads of past questions, while they are remapped, confirmed, stopped, removed, erased from and worked on."""

from contextlib import suppress
from dataclasses import replace

from hypothesis import strategies as st
from hypothesis.stateful import initialize, invariant, rule

from feedback.gaps.merging import merge_groups
from feedback.gaps.models import GapGroup, Report
from kebivo.core.blanking import REMOVED
from kebivo.core.models import Delivery, Project
from kebivo.lib.errors import Refusal
from kebivo.site.connecting.agents import connect_agent
from kebivo.site.erasure import erase
from kebivo.site.imports.changes import ask_to_remove, choose, confirm, content_of, discard, upload_file
from kebivo.site.imports.values import Choices
from kebivo.site.imports.working import import_waiting, preview_waiting
from kebivo.site.models import Import
from tests.support.machines import Company, pick, picks, run_machine, teams

ASKERS = ("ann", "bob", "cyd")
askers = st.sampled_from(ASKERS)


class Imports(Company):
    def __init__(self):
        super().__init__()
        self.project = Project.objects.create(name="support", fallback_team=self.teams["hr"])
        self.rows, self.confirmed, self.imported, self.agents_team = {}, set(), set(), None
        self.has_removed = False
        self.author, self.worked_on = self.person("admin"), set()

    @initialize()
    def start(self):
        self.upload({"ann", "bob"})
        self.work()
        self.confirm(0)
        self.work()

    @rule(names=st.sets(askers, min_size=1))
    def upload(self, names):
        lines = [f"What does {name} get?,{name},2025-03-04,x" for name in sorted(names)]
        data = "\n".join(["Subject,Requester,Created,Note", *lines]).encode()
        self.rows[upload_file(self.project, data, name="tickets.csv").pk] = names

    def one(self, number):
        return pick(Import.objects.order_by("pk"), number)

    @rule(number=picks, column=st.sampled_from(["", "note"]))
    def remap(self, number, column):
        if (upload := self.one(number)) and upload.choices:
            choices = Choices(**upload.choices)
            with suppress(Refusal):
                choose(upload, replace(choices, columns=choices.columns | {"context": column}))

    @rule(number=picks)
    def confirm(self, number):
        if upload := self.one(number):
            with suppress(Refusal):
                confirm(upload, version=upload.version)
                self.confirmed.add(upload.pk)

    @rule(number=picks)
    def discard(self, number):
        if upload := self.one(number):
            discard(upload)
            self.confirmed.discard(upload.pk)

    @rule(number=picks)
    def remove(self, number):
        if upload := self.one(number):
            with suppress(Refusal):
                ask_to_remove(upload)

    @rule(number=picks)
    def comment(self, number):
        if gap := pick(GapGroup.objects.filter(merged_into=None).order_by("pk"), number):
            gap.log("Commented", by=self.author)
            self.worked_on.add(gap.pk)

    @rule(one=picks, other=picks, is_by_hand=st.booleans())
    def merge(self, one, other, is_by_hand):
        if gaps := list(GapGroup.objects.filter(merged_into=None).order_by("pk")):
            with suppress(Refusal):
                merge_groups(pick(gaps, one), into=pick(gaps, other), by=self.author if is_by_hand else None)

    @rule(name=askers)
    def erase(self, name):
        erase(user=name)
        self.confirmed = {pk for pk in self.confirmed if name not in self.rows[pk]}
        for upload in Import.objects.all():
            assert name not in f"{content_of(upload)} {upload.preview}"

    @rule()
    def work(self):
        removed = list(Import.objects.filter(state="removing").values_list("pk", flat=True))
        others = set(Report.objects.exclude(upload__in=removed).values_list("pk", flat=True))
        preview_waiting()
        import_waiting()
        assert others <= set(Report.objects.values_list("pk", flat=True))
        for upload in Import.objects.filter(pk__in=removed):
            assert bool(upload.outcome["kept"]) == Report.objects.filter(upload=upload.pk).exists()
        self.imported.update(name for pk in self.confirmed for name in self.rows[pk])
        self.has_removed |= bool(removed)
        self.confirmed = set()

    @rule(team=teams)
    def connect(self, team):
        with suppress(Refusal):
            connect_agent("helper", way="http", project=self.project, team=self.teams[team])
            self.agents_team = self.agents_team or team
            assert self.agents_team == team

    @invariant()
    def only_confirmed_rows_are_there_and_nobody_is_told(self):
        asked = list(Report.objects.exclude(question=REMOVED).values_list("user_reference", flat=True))
        assert len(asked) == len(set(asked))
        assert set(asked) <= self.imported
        assert self.has_removed or len(self.imported) <= Report.objects.count()
        for gap in GapGroup.objects.all():
            assert gap.occurrence_count == gap.reports.count()
            assert gap.survivor.occurrence_count > 0
        assert self.worked_on <= set(GapGroup.objects.values_list("pk", flat=True))
        assert not Delivery.objects.exists()

    @invariant()
    def a_file_is_kept_only_until_its_import_ends(self):
        for upload in Import.objects.all():
            assert (content_of(upload) is None) == (upload.state in ("done", "stopped", "removing", "removed"))


def test_uploads_add_only_what_was_confirmed(db):
    run_machine(Imports, examples=5, steps=15)
