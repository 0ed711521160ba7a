"""Sight, no buried question, undo and each destination's limits hold after any sequence of reports and presses."""

import json
import re
from collections import defaultdict
from datetime import timedelta
from functools import partial
from typing import NamedTuple

from django.core import mail
from django.utils import timezone
from django.utils.datastructures import MultiValueDict
from hypothesis import strategies as st
from hypothesis.stateful import initialize, invariant, precondition, rule

from audit.admin.resolving_together import ResolveTogether
from audit.context import Audit
from audit.fixes.edits.offers import offers_to
from audit.fixes.edits.queue import check_again
from audit.fixes.watching import nightly_fixes, reopen_failed
from audit.models import Fix, NoteEdit, Recheck
from feedback.gaps.grouping.reports import group_pending
from feedback.gaps.models import MERGED, UNFINISHED, Fingerprint, GapGroup, GroupChange, Report
from kebivo.core.items.undo import Recorder, undo
from kebivo.core.models import Agent, Delivery, Destination, Project, User
from kebivo.core.notifications.sending import try_delivery
from kebivo.nlp.keywords import subject_of
from knowledge.formats.markdown.note import parse_note
from knowledge.models import Cutting, KnowledgeBase, ProjectLink
from tests.support.machines import MEMBERS, Company, members, people, pick, picks, run_machine, teams

RULES = {"leave": ("hr", "every_report"), "vpn": ("it", "new_groups"), "contract": ("legal", "every_report")}
"""For each tag, its team and when that team's list is mailed."""
FALLBACK = "hr"

QUESTIONS = [f"Topic-{letter} of {letter}.private@example.org?" for letter in "abcdef"]
questions = st.sampled_from(QUESTIONS)
tags = st.sampled_from([*RULES, "other"])
actors = st.one_of(st.just("admin"), st.just("both"), people)
"""Mostly people who see several teams' gaps, or few presses would get through."""


class Seen(NamedTuple):
    """What a person can tell of a gap's state."""

    status: str
    assignee: int | None
    handed_to: int | None
    snooze: tuple
    resolution: str
    is_doubted: bool
    fix: tuple | None
    questions: frozenset


def seen(gap):
    gap = GapGroup.objects.get(pk=gap.pk)
    fix = Fix.objects.filter(group=gap).values_list("must_contain", "agent", "is_nightly").first()
    snooze = (gap.snoozed_until, gap.wakes_at_count)
    asked = frozenset(gap.fingerprints.values_list("question", flat=True))
    return Seen(gap.status, gap.assignee_id, gap.handed_to_id, snooze, gap.resolution, gap.is_doubted, fix, asked)


def live_gaps():
    return GapGroup.objects.exclude(status=MERGED).order_by("pk")


def unanswered():
    return set(Fingerprint.objects.filter(group__status__in=UNFINISHED).values_list("question", flat=True))


class Gaps(Company):
    """Its own account of ownership is `routed` and `handed`, which read nothing that Kebivo works out."""

    question_words = r"Topic-\w"

    def __init__(self, chat):
        super().__init__()
        self.chat = chat
        self.project = Project.objects.create(name="support", grouping="exact", fallback_team=self.teams[FALLBACK])
        channel = Destination.objects.create(name="chat", type="slack", url=chat.url)
        for tag, (team, notify) in RULES.items():
            addresses = [f"{team}@lists.example.com", *(f"{name}@example.com" for name in MEMBERS)]
            to = Destination.objects.create(name=team, type="email", to=addresses)
            self.project.rules.create(name=tag, tags=[tag], team=self.teams[team], notify=notify).to.add(to, channel)
        self.project.fallback_to.add(Destination.objects.get(name=FALLBACK), channel)
        self.notes = KnowledgeBase.objects.create(name="handbook", path="/nowhere")
        ProjectLink.objects.create(project=self.project, knowledge_base=self.notes)
        self.agent = Agent.objects.create(name="helper", endpoint_type="command", command=["true"])
        self.routed = defaultdict(set)  # for each question, the teams that its reports went to
        self.handed = {}  # for each gap, the team that a person gave it to
        self.reported = set()  # the questions that an agent has reported, and that weren't only found
        self.text = dict.fromkeys(self.teams, "full") | {"chat": "masked"}
        self.chat_takes_conversations = False
        self.before_press = {}
        self.before_regrouping = {}

    def owners(self, gap):
        if team := self.handed.get(gap.pk):
            return {team}
        return {team for asked in gap.fingerprints.values_list("question", flat=True) for team in self.routed[asked]}

    def may_see(self, user, team_names):
        return user.is_active and (user.is_superuser or user.teams.filter(name__in=team_names).exists())

    def decide(self, who, number, button, **fields):
        """Returns the gap, if the press went through."""
        gap, undos = pick(live_gaps(), number), len(self.undos)
        before = (gap, seen(gap), self.handed.get(gap.pk), button)
        if not self.press(who, gap, button, **fields):
            assert seen(gap) == before[1]
            return None
        if len(self.undos) > undos:
            self.before_press[self.undos[-1].pk] = before
        return gap

    @initialize(first=st.lists(tags, min_size=5, max_size=5), numbers=st.lists(picks, min_size=4, max_size=4))
    def begin(self, first, numbers):
        """With two merges behind it, so that even a short run has something to split and to undo."""
        for place, tag in enumerate(first):
            self.report(QUESTIONS[place], tag, is_found=place % 2 == 0)
        self.merge("admin", *numbers[:2])
        self.merge("admin", *numbers[2:])
        self.edit_a_note()

    @rule(question=questions, tag=tags, is_found=st.booleans())
    def report(self, question, tag, is_found):
        found = {"source": "found", "origin": "declined"} if is_found else {}
        own = f"conversation {Report.objects.count()}"  # or an agent's report would count as a found one's repeat
        Report.objects.create(project=self.project, question=question, tags=[tag], conversation_id=own, **found)
        if not is_found:
            self.reported.add(question)
        group_pending()
        self.routed[question].add(RULES[tag][0] if tag in RULES else FALLBACK)

    @rule(who=actors, number=picks, button=st.sampled_from(["resolve", "dismiss", "reopen", "start", "claim", "wake"]))
    def move(self, who, number, button):
        self.decide(who, number, button, note=f"By {who}, about {pick(live_gaps(), number).question}")

    @rule(who=actors, number=picks, phrase=st.sampled_from(["", "5 days", "6 days"]))
    def resolve_and_keep_fixed(self, who, number, phrase):
        check = {"must_contain": phrase, "agent": self.agent.pk, "nightly": "on"} if phrase else {}
        self.decide(who, number, "resolve", fix_note="", **check)

    def add_note(self, name, text, team):
        """One that has been read, so that a search finds it by its words."""
        self.notes.notes.create(path=f"{name}.md", content_id=name, team=team, parsed=json.dumps(parse_note(text)))
        cutting = Cutting.objects.create(knowledge_base=self.notes, digest=name)
        cutting.passages.create(line=1, text=text, terms=" ".join(subject_of(text)))

    @rule()
    def edit_a_note(self):
        """As the worker leaves it when the agent answers every open gap."""
        now = timezone.now()
        if not self.notes.notes.filter(path="leave.md").exists():
            self.add_note("leave", "leave", self.teams["hr"])
        NoteEdit.objects.all().delete()
        edit = NoteEdit.objects.create(knowledge_base=self.notes, path="leave.md", noticed_at=now, changed_at=now)
        answered = {"stage": "done", "outcome": "answered", "agent": self.agent, "checked_at": now}
        for gap in live_gaps().unfinished():
            edit.rechecks.create(group=gap, occurrence_count=gap.occurrence_count, **answered)

    @precondition(lambda self: Recheck.objects.exists())
    @rule(who=actors, keep=st.booleans(), then=st.sampled_from(["nothing", "undo", "ask again"]))
    def resolve_together(self, who, keep, then):
        user, before = self.person(who), {gap: seen(gap) for gap in live_gaps()}
        for offer in offers_to(user, Recheck.objects.all()) if user.is_active else ():
            assert all(self.may_see(user, self.owners(row.group)) for row in offer.rows), (
                "an outsider was offered a gap"
            )
            if then == "ask again":
                check_again(offer.worth_repeating)
                assert {gap: seen(gap) for gap in before} == before
                return
            data = {f"phrase-{gap.pk}": ["5 days"] for gap in before} | {"gap": [str(gap.pk) for gap in before]}
            recorder = Recorder()
            ResolveTogether(MultiValueDict(data | {"keep": [keep]}), offer, user).run(recorder)
            assert {gap for gap in before if seen(gap) != before[gap]} == {row.group for row in offer.rows}
            if then == "undo" and (record := recorder.save("Resolve", by=user)):
                undo(record)
                assert {gap: seen(gap) for gap in before} == before, "one undo didn't give all back"

    @rule(who=actors, number=picks, to=members)
    def assign(self, who, number, to):
        self.decide(who, number, "assign", person=self.person(to).pk)

    @rule(who=actors, number=picks, times=st.integers(0, 2))
    def snooze(self, who, number, times):
        until = {"times": times} if times else {"day": timezone.now().date() + timedelta(days=3)}
        self.decide(who, number, "snooze", **until)

    @rule(who=actors, number=picks, team=teams)
    def hand_over(self, who, number, team):
        if gap := self.decide(who, number, "hand", team=self.teams[team].pk):
            self.handed[gap.pk] = team

    @precondition(lambda self: live_gaps().count() > 1)
    @rule(who=actors, number=picks, other=picks)
    def merge(self, who, number, other):
        gap, was_open = pick(live_gaps(), number), unanswered()
        other = pick(live_gaps().exclude(pk=gap.pk), other)
        before = (seen(gap), seen(other), self.handed.get(gap.pk))
        checks = {fix.pk for fix in nightly_fixes(self.audit())}
        if self.press(who, gap, "merge", gap=other.pk):
            self.handed[gap.pk] = self.handed.get(gap.pk) or self.handed.get(other.pk)
            self.before_regrouping[gap.history.filter(kind="merged").last().pk] = (*before, self.handed[gap.pk])
        assert was_open <= unanswered(), "a merge closed an open question"
        assert checks <= {fix.pk for fix in nightly_fixes(self.audit())}, "a merge ended a nightly check"

    @precondition(lambda self: Fingerprint.objects.count() > live_gaps().count())
    @rule(who=actors, number=picks)
    def split(self, who, number):
        shared = [each for each in Fingerprint.objects.order_by("pk") if each.group.fingerprints.count() > 1]
        wording = pick(shared, number)
        if self.press(who, wording.group, "split", wording=wording.pk):
            self.handed[Fingerprint.objects.get(pk=wording.pk).group_id] = self.handed.get(wording.group_id)

    @precondition(lambda self: GroupChange.objects.filter(undo__isnull=False).exists())
    @rule(who=actors, number=picks)
    def undo_regrouping(self, who, number):
        change = pick(GroupChange.objects.filter(undo__isnull=False), number)
        gap, other = change.group, change.other
        others_owners, before = self.owners(other), (seen(gap), seen(other))
        if not self.press(who, gap, "undo", change=change.pk):
            assert (seen(gap), seen(other)) == before
        elif change.kind == "split":
            assert self.may_see(self.person(who), others_owners), "an undo took another team's gap"
            assert self.handed.get(gap.pk) == self.handed.get(other.pk), "an undo dropped a hand-over"
        else:
            _, earlier, was_handed, then_handed = self.before_regrouping[change.pk]
            assert self.handed.get(gap.pk) == then_handed, "an undo dropped a hand-over"
            self.handed[gap.pk] = was_handed
            now = seen(other)
            assert (now.questions, now.fix, now.handed_to) == (earlier.questions, earlier.fix, earlier.handed_to)
            assert now.status == earlier.status or (earlier.status, now.status) == ("resolved", "open")

    @precondition(lambda self: self.undos)
    @rule(back=st.integers(1, 3))
    def undo_press(self, back):
        record = self.undos.pop(-min(back, len(self.undos)))
        gap, earlier, was_handed, button = self.before_press[record.pk]
        user, before, owners = User.objects.get(pk=record.user_id), seen(gap), self.owners(gap)
        done, _ = undo(record)
        if not done:
            assert seen(gap) == before
            return
        assert seen(gap) == earlier, "an undo gave back another state"
        self.handed[gap.pk] = was_handed
        took_back = button == "hand" and self.may_see(user, self.owners(gap))
        assert self.may_see(user, owners) or took_back, "an outsider's undo changed a gap"

    def audit(self):
        return Audit(knowledge_base=self.notes, now=timezone.now(), is_dry=False)

    @precondition(lambda self: Fix.objects.filter(is_nightly=True).exists())
    @rule(number=picks)
    def fail_nightly_check(self, number):
        if fix := pick(nightly_fixes(self.audit()), number):
            runs = [{"reply": f"No idea about {fix.group.question}", "failures": ["must_contain: 5 days"]}]
            reopen_failed(self.audit(), [{"path": fix.test_path, "outcome": "failed", "runs": runs}])
            assert GapGroup.objects.get(pk=fix.group_id).survivor.status in UNFINISHED

    @rule(name=st.one_of(st.just("chat"), teams), text=st.sampled_from(Destination.Text.values))
    def change_text(self, name, text):
        Destination.objects.filter(name=name).update(text=text)
        self.text[name] = text

    @rule(is_on=st.booleans())
    def let_chat_have_conversations(self, is_on):
        Destination.objects.filter(name="chat").update(conversation_questions=is_on)
        self.chat_takes_conversations = is_on

    def check_limits(self, name, message):
        """A team's own mailbox keeps the full text."""
        text, quoted = self.text.get(name, "full"), set(re.findall(self.question_words, message))
        assert text == "full" or ".private" not in message, "personal data went out unmasked"
        assert text != "none" or not quoted, "a destination that wants no text got some"
        if name == "chat" and not self.chat_takes_conversations:
            assert quoted <= {each.split()[0] for each in self.reported}, "a found question reached chat"
        else:
            assert text == "none" or quoted, "text was held back for no reason"

    def may_be_mailed(self, gap):
        owners = self.owners(gap.survivor)
        owning = User.objects.filter(teams__name__in=owners, is_active=True).values_list("email", flat=True)
        return {*owning, *(f"{team}@lists.example.com" for team in owners)}

    @rule()
    def send(self):
        mailed = set()
        for delivery in Delivery.objects.filter(status="pending").order_by("pk"):
            mail.outbox.clear()
            try_delivery(delivery)
            assert delivery.status in ("sent", "withdrawn")
            while self.chat.requests:
                self.check_limits("chat", self.chat.requests.pop().json["text"])
            for sent in mail.outbox:
                named = [gap for gap in GapGroup.objects.all() if str(gap.pk) in sent.body]
                if delivery.kind != "backlog":  # a summary, which may only count
                    self.check_limits(delivery.destination.name, f"{sent.subject}\n{sent.body}")
                    assert len(named) == 1
                for gap in named:
                    assert set(sent.recipients()) <= self.may_be_mailed(gap), "a team was mailed what it doesn't own"
                copies = {(address, delivery.key) for address in sent.recipients()}
                assert mailed.isdisjoint(copies), "someone was mailed twice"
                mailed |= copies

    @rule(who=members)
    def leave_every_team_and_send(self, who):
        self.person(who).teams.clear()
        self.send()

    @invariant()
    def only_owners_see_and_hold_a_gap(self):
        gaps = list(live_gaps().select_related("assignee"))
        owners = {gap.pk: self.owners(gap) for gap in gaps}
        for name, team in self.teams.items():
            visible = set(live_gaps().of_teams([team.pk]).values_list("pk", flat=True))
            assert visible == {pk for pk in owners if name in owners[pk]}, f"{name} sees the wrong gaps"
        for gap in gaps:
            assert not gap.assignee or self.may_see(gap.assignee, owners[gap.pk]), "an outsider holds a claim"

    @invariant()
    def no_question_is_buried(self):
        asked = defaultdict(list)
        for gap_id, wordings_gap, at in Report.objects.values_list("group", "fingerprint__group", "created_at"):
            assert gap_id is not None
            assert gap_id == wordings_gap
            asked[gap_id].append(at)
        for gap in GapGroup.objects.all():
            assert gap.occurrence_count == len(asked[gap.pk])
            assert (gap.status == MERGED) == (not asked[gap.pk])
            if gap.status == "resolved":
                assert max(asked[gap.pk]) <= gap.resolved_at, "a gap asked since its fix is resolved"
            if gap.is_waiting:
                assert gap.waiting_since <= timezone.now(), "an open gap is dated in the future"
            if gap.status in UNFINISHED and gap.is_snoozed and gap.wakes_at_count:
                assert gap.occurrence_count < gap.wakes_at_count, "a snooze outlasted its count"


def test_gaps_keep_their_invariants(db, settings, web_server, loopback_allowed):
    settings.EMAIL_HOST = "localhost"  # teams are mailed only where one is set; the tests' backend opens no connection
    run_machine(partial(Gaps, web_server()), examples=10, steps=40)
