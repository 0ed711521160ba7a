"""The gaps' invariants hold while an agent's team gains and loses gaps, and Write next has each person's own."""

from functools import partial

from hypothesis import strategies as st
from hypothesis.stateful import invariant, rule

from feedback.gaps.models import Cause, GapWork, Report
from feedback.write_next.agents_teams import settle_agents_teams
from feedback.write_next.rows import ranking_for
from kebivo.core.blanking import REMOVED
from kebivo.core.models import User
from tests.invariants import test_gaps as gaps
from tests.support.machines import pick, picks, run_machine

AGENTS_TEAM = "legal"
ASKED_OF_THE_AGENT = set(gaps.QUESTIONS[::2])
CAUSES = [*[Cause.MISSED] * 4, Cause.STALE, Cause.ANSWERED, Cause.UNCHECKED, Cause.EDITED]


class GapsWithWork(gaps.Gaps):
    def __init__(self, chat):
        super().__init__(chat)
        self.agent.team = self.teams[AGENTS_TEAM]
        self.agent.save()
        self.missed = set()
        self.add_note("everything", " ".join(gaps.QUESTIONS), self.teams["hr"])

    def questions_of(self, gap):
        return set(gap.fingerprints.values_list("question", flat=True))

    def owners(self, gap):
        is_shared = not self.handed.get(gap.pk) and self.missed & self.questions_of(gap)
        return super().owners(gap) | ({AGENTS_TEAM} if is_shared else set())

    @rule(number=picks, cause=st.sampled_from(CAUSES))
    def find_the_work(self, number, cause):
        gap = pick(gaps.live_gaps(), number)
        Report.objects.filter(question__in=ASKED_OF_THE_AGENT).update(agent_id=self.agent.name)
        GapWork.objects.update_or_create(group=gap, defaults={"cause": cause})
        settle_agents_teams(self.project, [gap.pk])
        if not gap.is_unfinished or self.handed.get(gap.pk):
            return
        if cause == Cause.MISSED:
            self.missed |= self.questions_of(gap) & ASKED_OF_THE_AGENT
        elif cause in (Cause.STALE, Cause.ANSWERED):
            self.stop_blaming_the_agent(gap)

    def stop_blaming_the_agent(self, gap):
        if not (self.handed.get(gap.pk) or (gap.assignee and gap.assignee.teams.filter(name=AGENTS_TEAM))):
            self.missed -= self.questions_of(gap)

    @rule(who=gaps.actors, number=picks, is_asked_again=st.booleans(), will_undo=st.booleans())
    def deny_that_the_notes_answer_it(self, who, number, is_asked_again, will_undo):
        gap = pick(gaps.live_gaps(), number)
        if is_asked_again:  # which outdates the agent's answer after the edit
            self.report(gap.question, "other", is_found=False)
        if not self.press(who, gap, "deny"):
            return
        assert self.may_see(self.person(who), super().owners(gap)), "the agent's team overruled the owners"
        assert GapWork.objects.get(group=gap).cause == Cause.DENIED
        self.stop_blaming_the_agent(gap)
        assert not self.press(who, gap, "deny"), "a second click did something"
        if will_undo:
            assert self.press(who, gap, "undeny")
            assert GapWork.objects.get(group=gap).kind == "look"

    @invariant()
    def write_next_has_each_waiting_gap_of_ones_own_once(self):
        owners = {gap.pk: self.owners(gap) for gap in gaps.live_gaps() if gap.is_waiting and gap.question != REMOVED}
        for user in User.objects.filter(is_active=True):
            ranked = sorted(gap.id for row in ranking_for(user).rows for gap in row.gaps)
            assert ranked == sorted(pk for pk in owners if self.may_see(user, owners[pk]))


def test_gaps_with_work_keep_their_invariants(db, settings, web_server, loopback_allowed):
    settings.EMAIL_HOST = "localhost"  # teams are mailed only where one is set; the tests' backend opens no connection
    run_machine(partial(GapsWithWork, web_server()), examples=4, steps=30)
