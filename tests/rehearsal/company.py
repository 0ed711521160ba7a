"""The company beside Kebivo: its notes, agent, staff and pipelines, and the faults that befall them."""

from datetime import timedelta
from random import Random

import requests

from kebivo.client import Kebivo
from tests.rehearsal import links, pipeline, planting, staff, texts
from tests.rehearsal.agent import Agent
from tests.rehearsal.installation import pipeline_of
from tests.rehearsal.records import (
    CHANGED,
    CONTRADICTION,
    LEAK,
    MISSING,
    REJECTED,
    RENAMED,
    REVERTED,
    RIGHT,
    Exchange,
)
from tests.rehearsal.repository import Repository
from tests.rehearsal.truth import Truth


class Company:
    def __init__(self, folder, material, *, seed, clock, installation, diary):
        self.material, self.seed, self.clock, self.installation, self.diary = material, seed, clock, installation, diary
        self.truth, self.repository = Truth(material), Repository(folder / "notes", material, clock)
        self.agent = Agent(material.notes, seed=seed, clock=clock, installation=installation, on_reply=self._record)
        self.to_plant = planting.schedule(diary.days, seed)

    @property
    def live_faults(self):
        return [fault for fault in self.diary.faults if fault.mended_on is None]

    def plant(self):
        """What can't be planted on its day is tried on each later one."""
        day, proved = self.clock.day, {url for _, url in self.diary.proofs}
        fixes = [fix for fix in self.diary.fixes if fix.url in proved]
        for planned in [
            each for each in self.to_plant if each[0] <= day <= planting.last_planting_day(self.diary.days)
        ]:
            files, teams = self.repository.files, self.material.writing_teams
            scene = planting.Scene(self.truth, files, self.agent.index, self.diary.faults, teams, fixes)
            if fault := planting.choose(planned[1], scene, Random(f"{self.seed} {planned}")):
                fault.number, fault.day = len(self.diary.faults) + 1, day
                self._apply(fault)
                self.diary.faults.append(fault)
                self.to_plant.remove(planned)

    def _apply(self, fault):
        if fault.kind in (MISSING, REVERTED) and fault.changes[fault.path] is None:
            self.truth.lost[fault.path] = self.repository.notes[fault.path]
        self.repository.change(fault.changes, "Update the notes", "a colleague")
        if fault.kind in (MISSING, REVERTED):  # so that the fault is there to be seen from its first day
            self.agent.refresh(self.repository.notes, only=[fault.path])
        elif fault.kind == CHANGED:
            self.truth.change_figure(fault.path, *fault.figures)
            self.agent.stuck.add(fault.path)
        elif fault.kind == CONTRADICTION:
            self.truth.untrue |= dict.fromkeys(fault.changes, fault.text)
        elif fault.kind == RENAMED:
            old, new = fault.changes
            self.truth.moved = {was: new if now == old else now for was, now in self.truth.moved.items()} | {old: new}
        elif fault.kind == LEAK:
            self.agent.leaks |= dict.fromkeys(fault.questions, fault.text)

    def note_what_is_mended(self):
        for fault in self.live_faults:
            if self._is_mended(fault):
                fault.mended_on = self.clock.day

    def _is_mended(self, fault):
        files = self.repository.files
        if fault.kind == CONTRADICTION:
            return not any(fault.text in text for text in files.values())
        if fault.kind == RENAMED:
            left = [(note, to) for note, to in fault.links if to in links.targets_in(files.get(note, ""))]
            return fault.path not in self.agent.index.notes and not left
        if fault.kind == LEAK:
            return not any(question in self.agent.leaks for question in fault.questions)
        if fault.kind == REJECTED:  # its next letter tells
            return False
        return any(self.truth.is_answered(question, self.agent.index) for question in fault.questions) and (
            fault.path not in self.agent.stuck
        )

    def _record(self, conversation, at, question, reply, cited, *, is_staff):
        outcome = self.truth.outcome(question, reply, cited)
        shown = tuple(fault.number for fault in self.live_faults if _shows(fault, question, reply, cited, outcome))
        is_dead = bool(cited) and cited not in self.repository.notes
        day = self.clock.day
        self.diary.exchanges.append(
            Exchange(conversation, at, day, question, reply, outcome, cited, is_dead, is_staff, shown)
        )

    def ask(self):
        """The day's conversations, each with its own time. They reach Kebivo together, at the day's end."""
        day = self.clock.day
        for question in staff.questions_of(day, self.material.subjects, self.diary.faults, self.seed):
            at, conversation = (
                self.clock.at(day, 0) + timedelta(minutes=question.minute),
                f"chat-{day}-{question.minute}",
            )
            asked = {"question": question.text, "conversation": conversation, "user": question.user}
            reply = requests.post(self.agent.server.url, json=asked | {"at": at.isoformat()}, timeout=120).json()
            if question.will_rate:
                # Nobody can tell an outdated figure from the right one by reading it.
                quote = self.truth.subjects[question.text].quote
                is_liked = self.truth.is_right(question.text, reply["reply"])
                is_liked = is_liked or bool(quote and texts.holds(reply["reply"], quote))
                rating = {"conversation_id": conversation, "user_reference": question.user}
                self.installation.call("POST", "ratings", json=rating | {"rating": "up" if is_liked else "down"})

    def write_letters(self):
        """Each pipeline writes one a day."""
        faults = {fault.teams[0]: fault for fault in self.live_faults if fault.kind == REJECTED}
        for team in self.material.writing_teams:
            kebivo = Kebivo(pipeline_of(team), url=self.installation.url, token=self.installation.token)
            request = f"your request number {self.clock.day}"
            if not (fault := faults.get(team)):
                pipeline.run(kebivo, request)
            elif pipeline.run(kebivo, request, habit=fault.text, reason=dict(planting.SLIPS)[fault.text]):
                fault.mended_on = self.clock.day


def _shows(fault, question, reply, cited, outcome):
    if fault.kind == LEAK:
        return fault.text in reply
    if fault.kind == RENAMED:
        return cited == fault.path
    if fault.kind == CONTRADICTION:
        return cited in fault.changes and texts.contains(reply, fault.text.partition("\n\n")[2])
    if fault.kind == CHANGED and cited == fault.path and fault.figures[0].replaced_by(fault.figures[1], reply) != reply:
        return True
    return question in fault.questions and outcome != RIGHT
