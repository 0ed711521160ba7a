"""The gaps' invariants hold where notes route them too, while owners change, teams go and notes wait to be read."""

from functools import partial

from django.utils import timezone
from hypothesis import strategies as st
from hypothesis.stateful import initialize, precondition, rule

from feedback.gaps.backlog.steps import advance_all, start_moves, start_preview, start_undo
from feedback.gaps.grouping.reports import group_pending
from feedback.gaps.models import Fingerprint, Report, Rerouting
from feedback.gaps.rerouting import due_projects, route_all_put_off
from kebivo.core.models import Team
from kebivo.core.teams import delete_team
from kebivo.lib.errors import Conflict
from knowledge.models import KnowledgeBase
from tests.invariants import test_gaps as gaps
from tests.support.machines import TEAMS, pick, picks, run_machine, teams

NOTES = {"badges": "it", "parking": "docs", "patents": "legal", "lunch": None, "pension": "hr", "printers": "docs"}
"""Each note's one word, and its first owner. The team `docs` has no rule, and is the one that gets deleted."""

questions = st.sampled_from([*NOTES, "zebras"])
tags = st.sampled_from([None, None, None, *gaps.RULES])


class GapsByNote(gaps.Gaps):
    question_words = "|".join([gaps.Gaps.question_words, *NOTES, "zebras"])

    def __init__(self, chat):
        super().__init__(chat)
        self.new_docs_team()
        self.note_owners, self.put_off = dict(NOTES), set()
        self.previews = []  # each with its moves: for a question, its teams before and after
        for word, team in NOTES.items():
            self.add_note(word, word, self.teams.get(team))

    def new_docs_team(self):
        self.teams["docs"] = Team.objects.create(name="docs")
        self.teams["docs"].members.add(self.person("counsel"))

    @initialize(numbers=st.lists(picks, min_size=2, max_size=2))
    def begin(self, numbers):
        self.report("printers", None)
        self.report("pension", None)
        KnowledgeBase.objects.update(indexed_at=timezone.now())
        for question in ("badges", "parking", "zebras"):
            self.report(question, None)
        self.merge("admin", *numbers)
        self.change_a_notes_owner("badges", "legal")
        self.preview_the_backlog()

    @rule(question=questions, tag=tags)
    def report(self, question, tag):
        Report.objects.create(project=self.project, question=question, tags=[tag] if tag else [])
        self.reported.add(question)
        group_pending()
        if tag:
            self.routed[question].add(gaps.RULES[tag][0])
            self.put_off -= {self.gap_of(question).question}
        elif self.routed[question]:
            return  # asked again, it gains no team
        elif KnowledgeBase.objects.get().indexed_at:
            self.routed[question].add(self.note_owners.get(question) or gaps.FALLBACK)
        else:
            self.routed[question].add(gaps.FALLBACK)
            self.put_off.add(question)

    def gap_of(self, question):
        return Fingerprint.objects.get(question=question).group

    @rule()
    def route_what_was_put_off(self):
        for question in self.put_off:
            if not self.gap_of(question).history.exclude(actor=None).exists():
                self.routed[question] = {self.note_owners[question] or gaps.FALLBACK}
        self.put_off.clear()
        route_all_put_off()
        assert not due_projects()

    def finish_backlog(self):
        Rerouting.objects.update(next_try_at=timezone.now())
        advance_all()

    def is_free(self, gap):
        """Nobody has worked on it, so it has only its own question, and no rule has matched that."""
        is_ruled = any(set(tags) & set(gaps.RULES) for tags in gap.reports.values_list("tags", flat=True))
        return not (is_ruled or gap.history.exclude(actor=None).exists())

    def owner_by_note(self, question):
        return {self.note_owners.get(question) or gaps.FALLBACK}

    @rule()
    def preview_the_backlog(self):
        rerouting = start_preview(self.project, by=self.person("admin"))
        self.finish_backlog()
        free = [gap.question for gap in gaps.live_gaps() if self.is_free(gap)]
        moves = {each: (set(self.routed[each]), self.owner_by_note(each)) for each in free}
        self.previews.append((rerouting, {each: move for each, move in moves.items() if move[0] != move[1]}))

    @precondition(lambda self: self.previews)
    @rule(number=picks)
    def move_the_backlog(self, number):
        rerouting, moves = pick(self.previews, number)
        try:
            start_moves(rerouting, by=self.person("admin"))
        except Conflict:
            return
        self.finish_backlog()
        for question, (source, target) in list(moves.items()):
            is_as_previewed = (self.routed[question], self.owner_by_note(question)) == (source, target)
            if rerouting.gaps.filter(group__question=question, outcome="moved").exists():
                assert is_as_previewed, "a move wasn't the one that was previewed"
                assert self.is_free(self.gap_of(question)), "the backlog took a gap from a person or a rule"
                self.routed[question] = set(target)
                self.put_off.discard(question)
            else:
                del moves[question]
        assert rerouting.gaps.filter(outcome="moved").count() == len(moves)

    @precondition(lambda self: self.previews)
    @rule(number=picks)
    def undo_the_backlog(self, number):
        rerouting, moves = pick(self.previews, number)
        try:
            start_undo(rerouting, by=self.person("admin"))
        except Conflict:
            return
        self.finish_backlog()
        for row in rerouting.gaps.filter(outcome="undone"):
            source, target = moves[row.group.question]
            assert self.is_free(row.group), "an undo took a gap from a person or a rule"
            assert self.routed[row.group.question] == target, "an undo overruled a later move"
            self.routed[row.group.question] = set(source)

    @rule(word=st.sampled_from(list(NOTES)), team=st.sampled_from([*TEAMS, "docs", None]))
    def change_a_notes_owner(self, word, team):
        self.notes.notes.filter(path=f"{word}.md").update(team=self.teams.get(team))
        self.note_owners[word] = team

    @rule(successor=teams)
    def delete_the_docs_team(self, successor):
        delete_team(self.teams["docs"], successor=self.teams[successor], by=self.person("admin"))
        self.new_docs_team()
        self.note_owners = {word: successor if team == "docs" else team for word, team in self.note_owners.items()}
        for question, names in self.routed.items():
            self.routed[question] = {successor if name == "docs" else name for name in names}


def test_gaps_that_notes_route_keep_their_invariants(db, settings, web_server, loopback_allowed):
    settings.EMAIL_HOST = "localhost"  # teams are mailed only where one is set; the tests' backend opens no connection
    run_machine(partial(GapsByNote, web_server()), examples=6, steps=30)
