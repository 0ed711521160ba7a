"""The gaps' invariants hold while an agent's team gains and loses gaps, and Write next has each person's own."""

from functools import partial

from hypothesis import strategies as st
from hypothesis.stateful import invariant, rule

from feedback.gaps.models import Cause, GapWork, Report
from feedback.write_next.agents_teams import settle_agents_teams
from feedback.write_next.rows import ranking_for
from kebivo.core.models import User
from tests.invariants import test_gaps as gaps
from tests.support.machines import pick, picks, run_machine

AGENTS_TEAM = "legal"
ASKED_OF_THE_AGENT = set(gaps.QUESTIONS[::2])


class GapsWithWork(gaps.Gaps):
    def __init__(self, chat):
        super().__init__(chat)
        self.agent.team = self.teams[AGENTS_TEAM]
        self.agent.save()
        self.missed = set()

    def questions_of(self, gap):
        return set(gap.fingerprints.values_list("question", flat=True))

    def owners(self, gap):
        is_shared = not self.handed.get(gap.pk) and self.missed & self.questions_of(gap)
        return super().owners(gap) | ({AGENTS_TEAM} if is_shared else set())

    @rule(number=picks, cause=st.sampled_from([Cause.MISSED, Cause.MISSED, Cause.STALE, Cause.UNCHECKED]))
    def find_the_work(self, number, cause):
        gap = pick(gaps.live_gaps(), number)
        Report.objects.filter(question__in=ASKED_OF_THE_AGENT).update(agent_id=self.agent.name)
        GapWork.objects.update_or_create(group=gap, defaults={"cause": cause})
        settle_agents_teams(self.project, [gap.pk])
        if not gap.is_unfinished or self.handed.get(gap.pk):
            return
        if cause == Cause.MISSED:
            self.missed |= self.questions_of(gap) & ASKED_OF_THE_AGENT
        elif cause == Cause.STALE and not (gap.assignee and gap.assignee.teams.filter(name=AGENTS_TEAM)):
            self.missed -= self.questions_of(gap)

    @invariant()
    def write_next_has_each_waiting_gap_of_ones_own_once(self):
        owners = {gap.pk: self.owners(gap) for gap in gaps.live_gaps() if gap.is_waiting}
        for user in User.objects.filter(is_active=True):
            ranked = sorted(gap.id for row in ranking_for(user).rows for gap in row.gaps)
            assert ranked == sorted(pk for pk in owners if self.may_see(user, owners[pk]))


def test_gaps_with_work_keep_their_invariants(db, settings, web_server, loopback_allowed):
    settings.EMAIL_HOST = "localhost"  # teams are mailed only where one is set; the tests' backend opens no connection
    run_machine(partial(GapsWithWork, web_server()), examples=4, steps=30)
