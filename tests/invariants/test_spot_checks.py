"""Whatever people do, the same questions stay picked, only their team marks them, and each gives one gap at most."""

from contextlib import suppress

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import initialize, invariant, rule

from audit.models import CountedQuestion, SpotCheck, SpotSample
from audit.quality.owners import follow_owners
from audit.quality.spot_checks.copying import lot_of
from audit.quality.spot_checks.marking import make_gap, set_mark
from audit.quality.spot_checks.results import results_for
from feedback.gaps.grouping.reports import group_pending
from feedback.gaps.models import Report
from kebivo.core.models import Project
from kebivo.lib.errors import Refusal
from kebivo.site.erasure import erase
from tests.support.conversations import ANSWER, DECLINE
from tests.support.machines import Company, people, pick, picks, run_machine, teams
from tests.support.spot_checks import many, take_in

marks = st.sampled_from(["", *SpotCheck.Mark.values])


class SpotChecks(Company):
    def __init__(self):
        super().__init__()
        self.project = Project.objects.create(name="support", grouping="exact", fallback_team=self.teams["hr"])
        self.marks, self.erased, self.drawn_for = {}, set(), {}

    @initialize()
    def a_week_has_passed(self):
        self.conversations_arrive(0)

    @rule(start=st.sampled_from([0, 4, 8]))
    def conversations_arrive(self, start):
        self.project.refresh_from_db()
        numbers = [n for n in range(start, start + 8) if f"c1-{n}" not in self.erased]
        take_in(self.project, many(numbers[:2], reply=DECLINE) + many(numbers[2:], reply=ANSWER))
        for pk in CountedQuestion.objects.values_list("pk", flat=True):
            self.drawn_for.setdefault(pk, self.project.fallback_team_id)

    @rule(who=people, number=picks, mark=marks, is_stale=st.booleans(), as_gap=st.booleans())
    def mark(self, who, number, mark, is_stale, as_gap):
        user, check = self.person(who), pick(SpotCheck.objects.order_by("lot"), number)
        was = "" if is_stale else check.mark
        is_theirs = user.is_active and (user.is_superuser or check.question.team_id in user.team_ids())
        reports = Report.objects.count()
        with suppress(Refusal):
            set_mark(check.pk, mark, was=was, by=user)
        if is_theirs and check.has_text and was == check.mark:
            self.marks[check.pk] = mark
        if as_gap:
            with suppress(Refusal):
                make_gap(check.pk, by=user)
            assert is_theirs or Report.objects.count() == reports
            group_pending()

    @rule(team=teams)
    def the_questions_change_hands(self, team):
        Project.objects.update(fallback_team=self.teams[team])
        follow_owners()

    @rule(number=picks)
    def erase_a_conversation(self, number):
        if session := pick(CountedQuestion.objects.order_by("pk"), number).session:
            erase(conversation=session)
            self.erased.add(session)

    @invariant()
    def the_lowest_lots_are_picked(self):
        for sample in SpotSample.objects.all():
            own = [row for row in CountedQuestion.objects.all() if self.drawn_for[row.pk] == sample.drawn_for]
            picked = sample.checks.filter(is_drawn=True).order_by("lot").values_list("question", flat=True)
            assert list(picked) == [row.pk for row in sorted(own, key=lot_of)[: SpotSample.SIZE]]
            assert sample.questions == len(own)

    @invariant()
    def marks_are_the_ones_that_their_owners_gave(self):
        given = {pk: mark for pk, mark in self.marks.items() if mark}
        assert dict(SpotCheck.objects.exclude(mark="").values_list("pk", "mark")) == given

    @invariant()
    def a_question_has_one_report_at_most(self):
        sessions = list(Report.objects.exclude(conversation_id="").values_list("conversation_id", flat=True))
        assert len(sessions) == len(set(sessions))
        assert not self.erased & set(sessions)
        assert not SpotCheck.objects.with_text().filter(question__session="")

    @invariant()
    def another_team_has_no_figures(self):
        counsel = self.person("counsel")
        if Project.objects.get().fallback_team_id not in counsel.team_ids():
            assert results_for(counsel) is None


@pytest.mark.django_db
def test_spot_checks():
    run_machine(SpotChecks, examples=4, steps=20)
