"""What people do with findings, between the audits of a changing handbook."""

from datetime import timedelta

from django.utils import timezone
from hypothesis import strategies as st
from hypothesis.stateful import precondition, rule

from audit import backlog
from audit.models import Finding
from kebivo.core.items.undo import undo
from kebivo.core.models import Undo
from kebivo.lib.errors import Refusal
from knowledge.models import Note
from tests.invariants.audits import NOTES, Audits, faults_of, stale, subjects_of
from tests.support.machines import people, pick, picks, run_machine, teams


def row_of(pk):
    fields = ("status", "is_noise", "snoozed_until", "handed_to", "assignee")
    return Finding.objects.values(*fields).get(pk=pk) | {"teams": sorted(Finding.objects.get(pk=pk).team_ids())}


class Findings(Audits):
    def __init__(self):
        super().__init__()
        self.snapshots = {}

    def decide(self, who, number, button, among=None, **fields):
        visible = Finding.objects.visible_to(self.person(who))
        finding = pick(visible.filter(status="open", **among or {}).order_by("pk"), number)
        if finding is None:
            return None
        snapshot, undos = (finding.pk, row_of(finding.pk), self.handed.get(finding.pk)), len(self.undos)
        if not self.press(who, finding, button, **fields):
            return None
        if len(self.undos) > undos:
            self.snapshots[self.undos[-1].pk] = snapshot
        return finding

    @rule(who=people, number=picks)
    def mark_noise(self, who, number):
        if (finding := self.decide(who, number, "noise")) and finding.check_name == "notes":
            self.muted.update(faults_of(finding))

    @rule(who=people, number=picks)
    def acknowledge(self, who, number):
        if finding := self.decide(who, number, "acknowledge"):
            assert finding.check_name != "notes"

    @rule(who=people, number=picks)
    def snooze(self, who, number):
        self.decide(who, number, "snooze", day=(timezone.now() + timedelta(days=9)).date())

    @rule(who=people, number=picks, team=teams)
    def hand_over(self, who, number, team):
        if finding := self.decide(who, number, "hand", team=self.teams[team].pk):
            self.handed[finding.pk] = team

    def note_confirmed(self, note):
        self.confirmed[note.path].append(note.content.text)
        if stale(note.path) in self.open_faults:
            self.open_faults.remove(stale(note.path))
            self.closed_by[note.path] = len(self.confirmed[note.path])

    def confirmation_dropped(self, path, text):
        texts = self.confirmed[path]
        number = len(texts) - texts[::-1].index(text)
        texts[number - 1] = None
        if self.closed_by.get(path) == number:
            del self.closed_by[path]
            self.open_faults.add(stale(path))

    @rule(who=people, path=st.sampled_from(NOTES))
    def still_correct(self, who, path):
        if (note := Note.objects.filter(path=path).first()) and self.press(who, note, "confirm"):
            self.note_confirmed(note)

    @rule(who=people, number=picks)
    def still_correct_on_a_finding(self, who, number):
        if finding := self.decide(who, number, "confirm", among={"code": "stale_note"}):
            self.note_confirmed(Note.objects.get(path=finding.places[0]["path"]))

    @rule(who=people, number=picks)
    def take_back_still_correct(self, who, number):
        paths = [path for path, texts in self.confirmed.items() if any(text is not None for text in texts)]
        note = pick(Note.objects.filter(path__in=paths).order_by("path"), number)
        if note and self.press(who, note, "unconfirm"):
            self.confirmation_dropped(note.path, note.content.text)

    @rule(who=st.sampled_from(["admin", "admin", "hr-lead"]))
    def accept_backlog(self, who):
        lit = [subject for finding in Finding.objects.pressing() for subject in subjects_of(finding)]
        try:
            backlog.accept_backlog(self.base, by=self.person(who))
        except Refusal:
            assert who != "admin"
            return
        assert who == "admin"
        assert not Finding.objects.pressing().exists()
        if lit:
            self.accepted |= dict.fromkeys(lit, backlog.acceptances(self.base)[0].at)

    @precondition(lambda self: self.accepted)
    @rule(number=picks)
    def undo_acceptance(self, number):
        if acceptance := pick(backlog.acceptances(self.base), number):
            lit = Finding.objects.pressing().count()
            backlog.undo_acceptance(self.base, acceptance.at, by=self.person("admin"))
            assert Finding.objects.pressing().count() == lit + acceptance.number
            self.accepted = {subject: at for subject, at in self.accepted.items() if at != acceptance.at}

    @precondition(lambda self: self.undos)
    @rule(number=picks)
    def press_undo(self, number):
        record = self.undos.pop(number % len(self.undos))
        pk, earlier, handed = self.snapshots[record.pk]
        present = row_of(pk)
        reasons = []
        undo(Undo.objects.get(pk=record.pk), on_refusal=reasons.append)
        assert row_of(pk) == (present if reasons else earlier)
        if not reasons:
            self.handed[pk] = handed
            if (earlier["status"], present["status"]) == ("open", "confirmed"):
                path = Finding.objects.get(pk=pk).places[0]["path"]
                self.confirmation_dropped(path, self.confirmed[path][self.closed_by[path] - 1])
            if present["is_noise"] and not earlier["is_noise"] and Finding.objects.get(pk=pk).check_name == "notes":
                self.muted -= set(faults_of(Finding.objects.get(pk=pk)))


def test_findings_and_lights_stay_true(db):
    run_machine(Findings, examples=8, steps=25)
