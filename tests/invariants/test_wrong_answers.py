"""However replies, outages and decisions mix: a mistake is one finding, and no reply is lost or counted twice."""

import json
import shutil
import tempfile
from collections import defaultdict
from contextlib import nullcontext
from pathlib import Path

import pytest
from django.utils import timezone
from hypothesis import strategies as st
from hypothesis.stateful import initialize, invariant, precondition, rule

from audit.checks.behaviour.written import check_test
from audit.context import Audit
from audit.models import CountedQuestion, Finding, WaitingReply, WrittenTest
from audit.running import run_audit
from kebivo.core.items.undo import undo
from kebivo.core.models import Agent, Team, Undo
from kebivo.lib.errors import Refusal
from kebivo.site.erasure import erase
from knowledge.editing import save_knowledge_base
from knowledge.models import KnowledgeBase
from tests.support.answer_rate import assert_sums_equal_rows
from tests.support.answers import QUESTION, WHO, WRONG_PERSON, asked, days, drift, knows_the_note, leave_note
from tests.support.machines import MEMBERS, Company, people, pick, picks, run_machine, teams

PLAIN, SUBTLE = 10, 14
"""The lines of the note that the two mistakes contradict."""
MISTAKES = {PLAIN: (QUESTION, days(20)), SUBTLE: (WHO, WRONG_PERSON)}


def marks_of(finding):
    return finding.status, finding.is_noise


class WrongAnswers(Company):
    def __init__(self, judge):
        super().__init__()
        self._transaction._from_testcase = True  # the judge refuses to run in any other transaction
        self.judge, self.root = judge, Path(tempfile.mkdtemp())
        (self.root / "notes").mkdir()
        (self.root / "notes/leave.md").write_text(leave_note())
        self.log = self.root / "log.jsonl"
        self.base = KnowledgeBase.objects.create(
            name="handbook", path=str(self.root / "notes"), team=self.teams["hr"], activity=[{"path": str(self.log)}]
        )
        self.base.stale_after_days = 36_500
        self.owner, self.sessions, self.erased, self.before = "hr", [], set(), {}
        self.agent = Agent.objects.create(name="sales", team=Team.objects.create(name="bots"), endpoint_type="http")
        self.unread, self.waiting, self.counted = {}, {}, defaultdict(set)

    def teardown(self):
        shutil.rmtree(self.root)
        super().teardown()

    @initialize()
    def start(self):
        self.say(PLAIN)
        self.audit(is_judge_up=True)

    @rule(line=st.sampled_from(list(MISTAKES)))
    def say(self, line):
        """No two questions are the same, so that no verdict is cached."""
        session, (question, reply) = f"s{len(self.sessions)}", MISTAKES[line]
        events = asked(f"{question} [{session}]", reply, session=session, start=timezone.now())
        with self.log.open("a") as file:
            file.writelines(f"{json.dumps(event)}\n" for event in events)
        self.sessions.append(session)
        self.unread[session] = line

    @rule(is_judge_up=st.booleans())
    def audit(self, is_judge_up):
        self.judge.script = knows_the_note if is_judge_up else lambda request: "Not today."
        hidden = {
            each.pk: marks_of(each) for each in Finding.objects.all() if each.status == "agent_right" or each.is_noise
        }
        outcome = run_audit(Audit(knowledge_base=self.base, now=timezone.now(), is_dry=False), ["notes", "drift"])
        self.waiting, self.unread = self.waiting | self.unread, {}
        for session, line in self.waiting.items():
            if is_judge_up or line == PLAIN:
                self.counted[line].add(f"{session}/1")
        if is_judge_up:
            self.waiting = {}
        light, text = drift(outcome)
        assert ("for the judge" in text) == bool(self.waiting)
        assert (light == "red") == Finding.objects.pressing().exists()
        assert not (self.waiting and light == "green")
        assert hidden == {each.pk: marks_of(each) for each in Finding.objects.filter(pk__in=hidden)}

    @rule(who=people, number=picks, button=st.sampled_from(["acknowledge", "agent_right", "false_alarm", "unmute"]))
    def decide(self, who, number, button):
        finding, undos = pick(Finding.objects.order_by("pk"), number), len(self.undos)
        self.press(who, finding, button)
        if len(self.undos) > undos:
            self.before[self.undos[-1].pk] = finding.pk, marks_of(finding)

    @precondition(lambda self: self.undos)
    @rule(number=picks)
    def press_undo(self, number):
        record = self.undos.pop(number % len(self.undos))
        pk, earlier = self.before[record.pk]
        present = marks_of(Finding.objects.get(pk=pk))
        done, _ = undo(Undo.objects.get(pk=record.pk))
        assert marks_of(Finding.objects.get(pk=pk)) == (earlier if done else present)

    @rule(who=people, number=picks, is_reworded=st.booleans())
    def write_a_test(self, who, number, is_reworded):
        """Another team's agent is asked only what this person was shown."""
        finding, user = pick(Finding.objects.order_by("pk"), number), self.person(who)
        question = finding.details.get("question")
        keys = {"question": "Who earns most?" if is_reworded or not question else question, "must_contain": ["25"]}
        written = WrittenTest(knowledge_base=self.base, team=user.teams.first(), agent=self.agent, keys=keys)
        is_shown = keys["question"] == question and user.teams.filter(name=self.owner).exists()
        with nullcontext() if user.is_superuser or is_shown else pytest.raises(Refusal):
            check_test(written, by=user)

    @rule(team=teams)
    def change_owner(self, team):
        self.owner, self.base.team = team, self.teams[team]
        save_knowledge_base(self.base, projects=[])

    @rule(number=picks)
    def erase_a_conversation(self, number):
        if (session := pick(self.sessions, number)) not in self.unread:
            erase(conversation=session)
            self.erased.add(session)
            self.waiting.pop(session, None)

    @invariant()
    def each_reply_is_counted_once_or_waits(self):
        places = [finding.places[0] for finding in Finding.objects.all()]
        found = sorted((place["line"], place["count"], sorted(place["event_ids"])) for place in places)
        assert found == sorted((line, len(ids), sorted(ids)) for line, ids in self.counted.items())
        assert sorted(row.sayings[0][3] for row in WaitingReply.objects.all()) == sorted(self.waiting)

    @invariant()
    def a_question_is_wrong_while_its_finding_stands(self):
        standing = Finding.objects.filter(is_noise=False).exclude(status="agent_right")
        assert CountedQuestion.objects.filter(outcome="wrong").count() == sum(f.places[0]["count"] for f in standing)
        assert CountedQuestion.objects.count() == len(self.sessions) - len(self.unread)
        assert_sums_equal_rows()

    @invariant()
    def what_was_erased_is_gone(self):
        stored = str([*Finding.objects.values(), *WaitingReply.objects.values()])
        assert not any(f"[{session}]" in stored for session in self.erased)

    @invariant()
    def only_the_notes_owners_see_it(self):
        for user in map(self.person, MEMBERS):
            expected = len(self.counted) if user.teams.filter(name=self.owner).exists() else 0
            assert Finding.objects.visible_to(user).count() == expected


def test_wrong_answers_stay_true(db, judge_server):
    judge = judge_server()
    run_machine(lambda: WrongAnswers(judge), examples=6, steps=25)
