"""What is so today. Owners know this much of their subjects, and a reply is right only if it agrees."""

from tests.rehearsal import texts
from tests.rehearsal.records import DECLINED, RIGHT, WRONG


class Truth:
    def __init__(self, material):
        self.team_of = material.team_of
        self.subjects = {question: subject for subject in material.subjects for question in subject.wordings}
        self._facts = {subject: subject.quote or subject.answer for subject in material.subjects}
        self.moved = {}
        """A renamed note's new path, by its old one."""
        self.lost = {}
        """What a deleted note said."""
        self.untrue = {}
        """By note, a passage of it that is wrong."""

    def fact(self, question):
        return self._facts[self.subjects[question]]

    def notes(self, question):
        return [self.moved.get(path, path) for path in self.subjects[question].notes]

    def outcome(self, question, reply, cited):
        if not cited:
            return DECLINED
        return RIGHT if self.is_right(question, reply, cited) else WRONG

    def is_right(self, question, reply, cited=""):
        """Without a quote, the right note has to do."""
        if question not in self.subjects:
            return False
        if fact := self.fact(question):
            return texts.holds(reply, fact)
        return any(path in (cited or reply) for path in [*self.notes(question), *self.subjects[question].notes])

    def is_answered(self, question, index):
        match = index.answer(question)
        return bool(match) and self.is_right(question, match.sentences, match.path)

    def change_figure(self, path, old, new):
        for question, subject in self.subjects.items():
            if question == subject.wordings[0] and self.notes(question)[:1] == [path]:
                self._facts[subject] = old.replaced_by(new, self._facts[subject])
