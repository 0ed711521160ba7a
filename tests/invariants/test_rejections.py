"""Whatever people, tools and correction runs do to rejections: sight, undo, and "accepted means checked".

Corrections run on real graphs. What may happen is worked out here, from what each step did.
"""

from contextlib import suppress
from dataclasses import dataclass, field

from django.contrib import admin
from hypothesis import strategies as st
from hypothesis.stateful import initialize, invariant, precondition, rule

from feedback.evals.proposals import detect_pending
from feedback.reviews import corrections
from feedback.reviews.models import Eval, Pipeline, PipelineRun, Proposal, Rejection
from feedback.reviews.notices import RejectionNotice
from feedback.reviews.rejections import record_rejection, set_status
from feedback.reviews.runs import record_run
from feedback.reviews.transitions import AI, AI_WITH_REVIEW, HUMAN, MOVES
from kebivo.core.items.undo import undo
from kebivo.core.models import Project, Undo
from kebivo.lib.errors import Refusal
from tests.support.graphs import LISTED
from tests.support.machines import MEMBERS, Company, people, pick, picks, run_machine, teams

ENDINGS = {
    "plain": ("legal_first", "plain"),
    "wrapped": ("legal_first", "wrapped"),
    "no output": ("legal_first", "nothing"),
    "breakpoint": ("breakpoints", "plain"),
    "beside another gate": ("side_by_side", "plain"),
    "at another gate": ("budget_first", "plain"),
    "runner down": ("unlisted", "plain"),
}
PUT_BACK = ("status", "cause", "needs_human_review", "correction_accepted", "handed_to", "correction_run__status")

words = st.sampled_from(["always", "free", "today"])
actors = st.one_of(st.just("admin"), people)
"""Mostly someone who may, or few presses would do anything."""


@dataclass
class Known:
    """What the test knows of one rejection."""

    team: str
    pipeline_team: str
    handler: str
    word: str
    rejected: list
    """Every text that was rejected on the way. A chain of rejections shares the list."""
    tries: list = field(default_factory=list)
    """The chain's corrections that could be started."""
    text: str | None = None
    """Its latest correction, if that reached the gate."""
    is_shown: bool = True
    is_by_hand: bool = False
    was_accepted: bool = False


class Rejections(Company):
    def __init__(self):
        super().__init__()
        project = Project.objects.create(name="support")
        self.pipelines = {
            team: project.pipelines.create(name=team, team=self.teams[team], runner_type="local", graph="legal_first")
            for team in ("hr", "it")
        }
        self.known, self.before_undo, self.banned, self.texts = {}, {}, {"hr": {}, "it": {}}, 0

    def new_text(self, word):
        self.texts += 1
        return f"Draft {self.texts} says {word}."

    def one(self, number, **wanted):
        rows = Rejection.objects.order_by("created_at")
        return pick(rows.filter(**wanted), number) or pick(rows, number)

    def is_in(self, who, team):
        user = self.person(who)
        return user.is_active and (user.is_superuser or user.teams.filter(name=team).exists())

    def is_good(self, known):
        if known.text is None or known.text in known.rejected:
            return False
        return not any(word in known.text for word in self.banned[known.pipeline_team].values())

    def snapshot(self, pk):
        return Rejection.objects.values(*PUT_BACK).get(pk=pk)

    def act(self, who, item, button, **fields):
        known, before, undos = self.known[item.pk], self.snapshot(item.pk), len(self.undos)
        was_theirs = self.is_in(who, known.team)
        done = self.press(who, item, button, version=item.version, **fields)
        assert was_theirs or not done, f"{who} did {button} to another team's rejection"
        if len(self.undos) > undos:
            self.before_undo[self.undos[-1].pk] = (item.pk, before, known.team, who)
        return done

    def note_start(self, item, *, is_by_hand):
        """If a step has started a correction of `item`, which was read before the step."""
        known, now = self.known[item.pk], Rejection.objects.get(pk=item.pk)
        if now.correction_run_id != item.correction_run_id:
            known.text, known.is_by_hand = None, is_by_hand
            known.tries.append(now.correction_run_id)
        elif "limit" in now.cause:
            assert len(known.tries) >= 3, "tries that never ran used up the limit"

    @initialize(handler=st.sampled_from([AI_WITH_REVIEW, AI]), word=words)
    def begin(self, handler, word):
        self.reject("hr", handler, word)

    @precondition(lambda self: len(self.known) < 3)
    @rule(team=st.sampled_from(["hr", "it"]), handler=st.sampled_from([HUMAN, AI, AI_WITH_REVIEW]), word=words)
    def reject(self, team, handler, word):
        output = {"text": self.new_text(word)}
        run = record_run(self.pipelines[team], input={}, output=output)
        said = {"rejection_reason": f'Never say "{word}".', "rejected_output": output, "feedback_handler_type": handler}
        new = record_rejection(run, by="a reviewer", gate_id="legal", producing_node_id="draft", **said)
        self.known[new.pk] = Known(team, team, handler, word, [output["text"]])
        self.note_start(Rejection(pk=new.pk), is_by_hand=False)

    @precondition(lambda self: corrections.unattended())
    @rule(number=picks, how=st.sampled_from(["plain", *ENDINGS]), says=st.one_of(st.just("sorry"), words, picks))
    def correction_ends(self, number, how, says):
        """It says a new text with that word, or repeats the rejected text of that number."""
        run = PipelineRun.objects.get(pk=pick(sorted(corrections.unattended()), number))
        known, (graph, shows) = self.known[run.corrects_id], ENDINGS[how]
        text = self.new_text(says) if isinstance(says, str) else pick(known.rejected, says)
        Pipeline.objects.update(graph=graph)
        PipelineRun.objects.filter(pk=run.pk).update(input={**run.input, "says": text, "shows": shows})

        corrections._attend(run.pk)

        known.text = None if how in ("at another gate", "runner down") else text
        known.is_shown = how not in ("no output", "breakpoint")
        if how == "runner down":
            known.tries.remove(run.pk)
        item, is_good = Rejection.objects.get(pk=run.corrects_id), self.is_good(known)
        is_automatic = known.handler == AI and known.is_shown and not known.is_by_hand
        assert item.correction_accepted == (is_good and is_automatic), (how, item.cause)
        assert item.needs_human_review == (is_good and not is_automatic), (how, item.cause)

    @precondition(lambda self: corrections.unattended())
    @rule(number=picks, word=st.one_of(st.just("sorry"), words))
    def correction_ends_at_its_gate(self, number, word):
        self.correction_ends(number, "plain", word)

    @rule(who=actors, number=picks, note=st.sampled_from(["", "Shorter."]))
    def start_a_correction(self, who, number, note):
        item = self.one(number, status__in=["pending", "escalated"])
        known = self.known[item.pk]
        if self.act(who, item, "correct", note=note):
            now = Rejection.objects.get(pk=item.pk)
            if now.correction_run_id != item.correction_run_id:
                assert note in now.correction_run.input["_feedback_correction"]["rejection_reason"]
                if note and known.text and known.is_shown:  # a note on a correction rejects it
                    known.rejected.append(known.text)
        self.note_start(item, is_by_hand=True)

    @rule(who=actors, number=picks)
    def accept(self, who, number):
        item = self.one(number, needs_human_review=True)
        known = self.known[item.pk]
        self.act(who, item, "accept")
        if item.needs_human_review and self.is_in(who, known.team):
            assert Rejection.objects.get(pk=item.pk).correction_accepted == self.is_good(known)

    @precondition(lambda self: Rejection.objects.filter(needs_human_review=True).exists())
    @rule(who=actors, number=picks)
    def reject_it_too(self, who, number):
        item = self.one(number, needs_human_review=True)
        known, had_proposal = self.known[item.pk], Rejection.objects.proposals().filter(pk=item.pk).exists()
        if not self.act(who, item, "reject", note="Still wrong."):
            return
        new = Rejection.objects.exclude(pk__in=self.known).get()
        known.rejected.append(known.text)
        self.known[new.pk] = Known(known.team, known.pipeline_team, AI_WITH_REVIEW, "says", known.rejected, known.tries)
        self.note_start(Rejection(pk=new.pk), is_by_hand=False)
        assert Rejection.objects.proposals().filter(pk=item.pk).exists() == had_proposal
        if new.correction_run:
            assert item.rejection_reason in new.correction_run.input["_feedback_correction"]["rejection_reason"]

    @rule(who=actors, number=picks, button=st.sampled_from(["dismiss", "reopen", "reviewed"]))
    def decide(self, who, number, button):
        self.act(who, self.one(number), button)

    @precondition(lambda self: Rejection.objects.filter(needs_human_review=True, status="correcting").exists())
    @rule(number=picks)
    def dismiss_and_reopen(self, number):
        pk = self.one(number, needs_human_review=True, status="correcting").pk
        for button in ("dismiss", "reopen"):
            assert self.act("admin", Rejection.objects.get(pk=pk), button)
        assert Rejection.objects.get(pk=pk).needs_human_review

    @rule(number=picks, status=st.sampled_from(list(MOVES)))
    def move_by_api(self, number, status):
        with suppress(Refusal):
            set_status(self.one(number), status, by="a token")
        # Nothing was added, so the same number picks the same row.
        now = self.one(number)
        known = self.known[now.pk]
        if now.correction_run and now.correction_run.is_live and now.correction_run_id not in known.tries:
            known.text, known.is_by_hand = None, status == "correcting"
            known.tries.append(now.correction_run_id)

    @rule(who=actors, number=picks, team=teams)
    def hand_over(self, who, number, team):
        item = self.one(number)
        if self.act(who, item, "hand", team=self.teams[team].pk):
            self.known[item.pk].team = team

    @rule(who=people, number=picks, button=st.sampled_from(["publish", "publish", "try", "decline"]))
    def use_a_proposal(self, who, number, button):
        detect_pending()
        item = pick(Proposal.objects.proposals().order_by("created_at"), number)
        if item is None or button not in admin.site.get_model_admin(Proposal).all_actions():
            return
        known, name = self.known[item.pk], f"eval {item.pk} {item.version}"
        if self.act(who, item, button, name=name, eval_type="not_contains", what=known.word, field="text"):
            assert self.is_in(who, known.pipeline_team), f"{who} did {button} on another team's pipeline"
            if button == "publish":
                self.banned[known.pipeline_team][name] = known.word
            assert Proposal.objects.proposals().filter(pk=item.pk).exists() == (button == "try")

    @rule(word=words)
    def add_an_eval(self, word):
        name = f"eval {self.new_text(word)}"
        self.pipelines["hr"].evals.create(name=name, eval_type="not_contains", config={"value": word, "field": "text"})
        self.banned["hr"][name] = word

    @precondition(lambda self: any(self.banned.values()))
    @rule(number=picks)
    def delete_an_eval(self, number):
        detect_pending()
        gone = pick(Eval.objects.order_by("id"), number)
        del self.banned[gone.pipeline.name][gone.name]
        gone.delete()
        assert not any(
            each["name"] == gone.name for row in Rejection.objects.filter(eval_gap=False) for each in row.eval_results
        )

    @precondition(lambda self: self.undos)
    @rule(number=picks)
    def press_undo(self, number):
        record = self.undos.pop(-1 - number % len(self.undos))
        pk, earlier, team, who = self.before_undo[record.pk]
        known, present = self.known[pk], self.snapshot(pk)
        may = self.is_in(who, known.team) or self.is_in(who, team)

        done = undo(Undo.objects.get(pk=record.pk))[0]

        assert may or not done, f"{who} undid a change to another team's rejection"
        after = self.snapshot(pk)
        if done and earlier["correction_run__status"] != present["correction_run__status"] == "interrupted":
            earlier["correction_run__status"] = "interrupted"  # it has run on, and no press had stopped it
        assert after == (earlier if done else present)
        if done:
            known.team = team

    @invariant()
    def accepted_means_checked(self):
        for item in Rejection.objects.all():
            known = self.known[item.pk]
            if item.correction_accepted:
                assert item.status == "resolved", "an accepted correction outlived its record's decision"
                assert known.was_accepted or self.is_good(known), f"{known.text!r} was accepted"
            known.was_accepted = item.correction_accepted
            if item.status == "correcting":
                assert item.needs_human_review or item.correction_run.is_live

    @invariant()
    def only_its_team_sees_or_hears_of_it(self):
        for item in Rejection.objects.select_related("pipeline"):
            audience = RejectionNotice(item, "rejection", "").audience()
            assert audience.team_ids == {self.teams[self.known[item.pk].team].pk}
        user = self.person(pick(MEMBERS, self.texts + len(self.undos)))
        own = set(user.teams.values_list("name", flat=True))
        seen = set(Rejection.objects.visible_to(user).values_list("pk", flat=True))
        assert seen == {pk for pk, known in self.known.items() if known.team in own}


def test_rejections_keep_their_promises(db, settings):
    settings.GRAPHS = LISTED
    run_machine(Rejections, examples=25, steps=30)
