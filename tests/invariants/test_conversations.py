"""However conversations, ratings and agents' reports arrive: each miss counts once, and only its owners see it."""

from datetime import datetime, timedelta

import pytest
from django.db.models import Count
from django.utils import timezone
from hypothesis import strategies as st
from hypothesis.stateful import invariant, rule

from audit.conversations.ingest import record_activity
from audit.conversations.ratings import record_rating
from audit.models import CountedQuestion, PostedEvent, QuestionText
from audit.quality.placing import place_all
from audit.retention import drop_old_text
from feedback.gaps.models import GapGroup, Report
from kebivo.core.models import Project, Team
from kebivo.core.teams import delete_team
from kebivo.site.erasure import erase
from tests.support.answer_rate import assert_sums_equal_rows
from tests.support.conversations import ANSWER, DECLINE, DISPUTE, HAND_OFF, LEAVE, VPN, go_quiet, talk
from tests.support.machines import Company, people, pick, picks, run_machine, teams

STORIES = {
    "declined": [LEAVE, DECLINE],
    "handed-off": [VPN, HAND_OFF, ("human_agent", "Use the script on the wiki.")],
    "disputed": ["What is the hotel limit in Paris?", ANSWER, DISPUTE],
    "answered": ["When is payday in December?", ANSWER],
}
NEEDS = {"declined": {0, 1}, "handed-off": {0, 1}, "disputed": {0, 1, 2}}
sessions = st.sampled_from(list(STORIES))


class Conversations(Company):
    def __init__(self):
        super().__init__()
        self.project = Project.objects.create(name="support", grouping="exact", fallback_team=self.teams["hr"])
        start = timezone.now() - timedelta(minutes=1)
        self.events = {name: talk(*turns, session=name, start=start) for name, turns in STORIES.items()}
        self.arrived = {name: set() for name in STORIES}
        self.rated, self.reported, self.gone = set(), set(), set()
        self.is_settled = True

    @rule(session=sessions, places=st.lists(st.integers(0, 2), min_size=1, max_size=3))
    def push(self, session, places):
        places = [place for place in places if place < len(STORIES[session])]
        events = [self.events[session][place] for place in places]
        record_activity(self.project, [e | {"time": datetime.fromisoformat(e["time"]).timestamp()} for e in events])
        self.arrived[session] |= set(places)
        self.is_settled = False

    @rule(session=sessions, by=st.sampled_from(["conversation_id", "message_id"]))
    def rate_down(self, session, by):
        record_rating(self.project, {"rating": "down", by: session if by == "conversation_id" else f"{session}/1"})
        self.rated.add(session)
        self.is_settled = False

    @rule(session=sessions)
    def the_agent_reports_it(self, session):
        if session not in self.reported | self.gone:
            Report.objects.create(project=self.project, question=STORIES[session][0], conversation_id=session)
            self.reported.add(session)
            self.is_settled = False

    @rule()
    def let_the_worker_run(self):
        go_quiet()
        place_all()
        self.is_settled = True

    @rule(session=sessions)
    def erase_a_conversation(self, session):
        if len(self.arrived[session]) == len(STORIES[session]):
            erase(conversation=session)
            self.gone.add(session)

    @rule()
    def a_month_passes(self):
        self.let_the_worker_run()
        whole = [name for name, turns in STORIES.items() if len(self.arrived[name]) == len(turns) and name in NEEDS]
        PostedEvent.objects.filter(session__in=whole).update(received_at=timezone.now() - timedelta(days=31))
        drop_old_text()

    @rule(who=people, number=picks, button=st.sampled_from(["resolve", "dismiss", "reopen"]))
    def decide(self, who, number, button):
        if group := pick(GapGroup.objects.order_by("pk"), number):
            self.press(who, group, button, note="Done.")

    @rule(who=people, number=picks, team=teams)
    def hand_over(self, who, number, team):
        if group := pick(GapGroup.objects.order_by("pk"), number):
            self.press(who, group, "hand", team=self.teams[team].pk)

    @rule(team=teams)
    def change_the_fallback(self, team):
        self.project.fallback_team = self.teams[team]
        self.project.save()

    @rule(team=teams, successor=teams)
    def delete_a_team(self, team, successor):
        if team != successor:
            delete_team(self.teams[team], successor=self.teams[successor], by=self.person("admin"))
            self.teams[team] = Team.objects.create(name=team)
            self.project.refresh_from_db()

    @invariant()
    def each_question_counts_once_with_one_outcome(self):
        assert_sums_equal_rows()
        assert CountedQuestion.objects.count() <= len(STORIES)
        assert not CountedQuestion.objects.exclude(team=self.project.fallback_team)
        for session in STORIES.keys() - self.gone if self.is_settled else ():
            counted = list(CountedQuestion.objects.filter(session=session).values_list("outcome", flat=True))
            assert counted == ([self.outcome_of(session)] if {0, 1} <= self.arrived[session] else [])

    def outcome_of(self, session):
        if session in ("declined", "handed-off"):
            return "missed"
        if session in self.rated or 2 in self.arrived[session]:
            return "disputed"
        return "missed" if session in self.reported else "answered"

    @invariant()
    def each_miss_counts_once(self):
        for session in STORIES.keys() - self.gone:
            arrived = self.arrived[session]
            is_rated = session in self.rated and {0, 1} <= arrived
            is_missed = is_rated or session in self.reported or (session in NEEDS and NEEDS[session] <= arrived)
            counted = Report.objects.filter(conversation_id=session, state="grouped").count()
            assert counted == is_missed if self.is_settled else counted <= is_missed

    @invariant()
    def every_count_equals_its_rows(self):
        for count, rows in GapGroup.objects.annotate(rows=Count("reports")).values_list("occurrence_count", "rows"):
            assert count == rows

    @invariant()
    def a_gap_holds_only_its_own_conversation(self):
        for report in Report.objects.exclude(turns=[]):
            own = {event["text"] for event in self.events[report.conversation_id]}
            assert {turn["text"] for turn in report.turns} <= own | {""}

    @invariant()
    def what_was_erased_stays_erased(self):
        stored = str([list(model.objects.values()) for model in (PostedEvent, Report, GapGroup, QuestionText)])
        assert not [session for session in self.gone if STORIES[session][0] in stored]


@pytest.mark.django_db
def test_conversations():
    run_machine(Conversations, examples=15, steps=25)
