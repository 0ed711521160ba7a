"""After any sequence, a name comes from its reader's own questions, and what a person chose stays."""

from hypothesis import strategies as st
from hypothesis.stateful import initialize, invariant, precondition, rule

from feedback.gaps.erasure import erase_reports
from feedback.gaps.models import Fingerprint, GapGroup, GroupChange, Report
from feedback.topics.gathering import gather_all_topics, group_and_gather, projects_to_gather
from feedback.topics.models import UNNAMED, Renaming, Topic
from feedback.topics.names import topics_for
from kebivo.core.blanking import REMOVED
from kebivo.core.items.undo import undo
from kebivo.core.models import Project
from tests.support.machines import Company, pick, picks, run_machine, teams

QUESTIONS = [
    "How much sick leave do I earn?",
    "Who do I tell when I am off sick?",
    "Is a doctor's note needed for illness?",
    "How do I install the VPN?",
    "Why does the VPN tunnel drop?",
    "Where is the bicycle shed?",
]
NAMES = ["Alpha", "Beta"]
actors = st.sampled_from(["admin", "both", "hr-lead"])


def live_gaps():
    return GapGroup.objects.filter(merged_into=None).order_by("pk")


class Topics(Company):
    def __init__(self):
        super().__init__()
        self.project = Project.objects.create(name="support")
        for name, team in self.teams.items():
            self.project.rules.create(name=name, tags=[name], team=team)
        self.before_move = {}

    @initialize(owners=st.lists(teams, min_size=4, max_size=4))
    def begin(self, owners):
        for question, team in zip(QUESTIONS, owners, strict=False):
            self.report(question, team)

    @rule(question=st.sampled_from(QUESTIONS), team=teams)
    def report(self, question, team):
        Report.objects.create(project=self.project, question=question, tags=[team])
        self._work(group_and_gather)

    @rule()
    def gather(self):
        self._work(gather_all_topics)

    def _work(self, job):
        placed = dict(live_gaps().exclude(topic=None).values_list("pk", "topic"))
        kept = list(Topic.objects.filter(is_kept=True).values_list("pk", flat=True))
        named = set(Topic.objects.filter(is_named_by_hand=True).values_list("pk", "name"))
        job()
        assert not projects_to_gather()
        assert not live_gaps().filter(topic=None).exclude(question=REMOVED).exists()
        assert named == set(Topic.objects.filter(is_named_by_hand=True).values_list("pk", "name"))
        for gap in live_gaps().filter(pk__in=placed):
            if gap.topic_id != (was := placed[gap.pk]):
                assert Topic.objects.get(pk=was).joined_into_id == gap.topic_id, "a gap left its topic"
                assert was not in kept, "the worker undid a person's choice"
                assert not gap.is_topic_by_hand

    @rule(who=actors, number=picks, to=st.one_of(picks, st.sampled_from(NAMES)))
    def move(self, who, number, to):
        gap = pick(live_gaps(), number)
        where = {"topic_name": to} if to in NAMES else {"topic": pick(Topic.objects.order_by("pk"), to).pk}
        if self.press(who, gap, "move", **where):
            self.before_move[self.undos[-1].pk] = (gap.pk, gap.topic_id)

    @precondition(lambda self: self.undos)
    @rule(back=st.integers(1, 2))
    def undo_press(self, back):
        record = self.undos.pop(-min(back, len(self.undos)))
        gap_id, topic_id = self.before_move.get(record.pk, (None, None))
        if undo(record)[0] and gap_id:
            assert GapGroup.objects.get(pk=gap_id).topic_id == topic_id

    @rule(who=actors, number=picks, name=st.sampled_from([*NAMES, ""]))
    def rename(self, who, number, name):
        topic = pick(live_gaps(), number).topic
        before = self._names_for("it-lead")
        if self.press(who, topic, "rename", topic_name=name):
            assert (topics_for(self.person(who)).get(pk=topic.pk).own_name or "") == name
        if who == "hr-lead" and not self.person(who).teams.filter(members=self.person("it-lead")).exists():
            assert self._names_for("it-lead") == before, "one team renamed another's topic"

    def _names_for(self, who):
        return set(topics_for(self.person(who)).values_list("pk", "shown_name"))

    @precondition(lambda self: Renaming.objects.exists())
    @rule(who=actors, number=picks)
    def undo_renaming(self, who, number):
        change = pick(Renaming.objects.all(), number)
        if self.press(who, change.topic, "undo", change=change.pk):
            topic = Topic.objects.get(pk=change.topic_id)
            given = dict(topic.team_names.values_list("team", "name")) | {None: topic.name * topic.is_named_by_hand}
            assert given.get(change.team_id, "") == change.earlier_name

    @rule(who=actors, number=picks, team=teams)
    def hand_over(self, who, number, team):
        self.press(who, pick(live_gaps(), number), "hand", team=self.teams[team].pk)

    @rule(number=picks, other=picks)
    def merge(self, number, other):
        self.press("admin", pick(live_gaps(), number), "merge", gap=pick(live_gaps(), other).pk)

    @rule(number=picks)
    def split(self, number):
        wording = pick(Fingerprint.objects.order_by("pk"), number)
        self.press("admin", wording.group, "split", wording=wording.pk)

    @rule(number=picks)
    def undo_regrouping(self, number):
        if change := pick(GroupChange.objects.filter(undo__isnull=False), number):
            self.press("admin", change.group, "undo", change=change.pk)

    @rule(question=st.sampled_from(QUESTIONS))
    def erase(self, question):
        erase_reports(Report.objects.filter(question=question))

    @invariant()
    def a_name_comes_from_its_readers_questions(self):
        for user in map(self.person, ("hr-lead", "it-lead", "admin")):
            own = list(live_gaps().visible_to(user).values_list("topic", "question"))
            topics = list(topics_for(user))
            assert {topic.pk for topic in topics} == {pk for pk, _ in own}
            for topic in topics:
                asked = " ".join(question for pk, question in own if pk == topic.pk).lower()
                assert topic.shown_name in (*NAMES, UNNAMED) or topic.shown_name.lower() in asked
                assert not user.is_superuser or topic.shown_name == topic.name


def test_topics_keep_their_invariants(db, model):
    run_machine(Topics, examples=4, steps=30)
