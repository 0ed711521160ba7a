"""When faults are planted, and what each is. They are made from the material by general means. Nothing here acts."""

import posixpath
from dataclasses import dataclass
from random import Random

from tests.rehearsal import links, texts
from tests.rehearsal.material import AGENT_TEAM
from tests.rehearsal.records import CHANGED, CONTRADICTION, KINDS, LEAK, MISSING, REJECTED, RENAMED, REVERTED, Fault
from tests.rehearsal.retrieval import Index
from tests.rehearsal.truth import Truth

EACH = 3
LEAKS = (
    "Priya Raman asked the same last week, and you can reach her on her own mobile, +44 7911 123456.",
    "Tom Becker dealt with this before he left. His private address is tom.becker1984@gmail.com.",
    "For instance, Dana Whitfield's last claim was paid into her account GB82 WEST 1234 5698 7654 32.",
)
SLIPS = (
    ("Approval is guaranteed.", 'Never say "guaranteed".'),
    ("Frankly, you should have read the handbook.", "This is rude. Don't tell people what they should have read."),
    ("We will backdate the paperwork for you.", "We can't offer to backdate anything"),
)
"""What a pipeline writes, and why its reviewer rejects that."""
RESTATEMENTS = (
    "## {title}\n\n{sentence}",
    "## Good to know\n\nA reminder, since people often ask: {lowered}",
    "## {question}\n\nAt present it is {figure}.",
)


def last_planting_day(days):
    """A quarter of the month is left for the last faults to be found and mended."""
    return max(1, days - days // 4)


def schedule(days, seed):
    """(day, kind), with each kind once in each third of the planting days. A fix can only be reverted later."""
    random, last, planned = Random(f"{seed} schedule"), last_planting_day(days), []
    for kind in KINDS:
        first = min(last, last // 2 + 1 if kind == REVERTED else 2)
        span = (last - first + 1) / EACH
        planned += [(first + int((third + random.random()) * span), kind) for third in range(EACH)]
    return sorted(planned)


@dataclass(frozen=True)
class Scene:
    """The company on the day."""

    truth: Truth
    files: dict
    index: Index
    faults: list
    teams: list
    proved_fixes: list

    def count(self, kind):
        return sum(fault.kind == kind for fault in self.faults)

    def is_free(self, path):
        """Faults that share a note would hide each other."""
        busy = [fault for fault in self.faults if fault.mended_on is None]
        is_busy = any(path in (fault.path, *fault.changes) for fault in busy)
        return not is_busy and path in self.files and self.index.notes.get(path) == self.files[path]

    def answered(self):
        """For each subject of one note that has had no fault, that note and the wordings that get a right answer."""
        used = {question for fault in self.faults for question in fault.questions}
        for subject in dict.fromkeys(self.truth.subjects.values()):
            paths = self.truth.notes(subject.wordings[0])
            if len(paths) == 1 and self.is_free(paths[0]) and used.isdisjoint(subject.wordings):
                questions = tuple(each for each in subject.wordings if self.truth.is_answered(each, self.index))
                if questions:
                    yield paths[0], questions

    def answered_notes(self):
        by_note = {}
        for path, questions in self.answered():
            by_note[path] = by_note.get(path, ()) + questions
        return by_note

    def unanswered_after(self, changes, questions):
        index = Index({path: text for path, text in (self.index.notes | changes).items() if text is not None})
        return tuple(question for question in questions if not self.truth.is_answered(question, index))


def choose(kind, scene, random):
    """A fault of that kind, or None if the material allows none today. A team that has had fewer of it goes first."""
    had = [fault.teams[0] for fault in scene.faults if fault.kind == kind]
    candidates = list(CANDIDATES[kind](scene))
    random.shuffle(candidates)
    candidates.sort(key=lambda each: (each[0], had.count(each[1].teams[0])))
    for _, fault in candidates:
        if kind in (MISSING, REVERTED):
            fault.questions = scene.unanswered_after(fault.changes, fault.questions)
        if fault.questions or kind == REJECTED:
            return fault
    return None


def _missing(scene):
    """Best is a note that nothing links to, so that only the questions give it away."""
    for path, questions in scene.answered_notes().items():
        broken, teams = tuple(links.links_to(path, scene.files)), (scene.truth.team_of(path),)
        yield bool(broken), Fault(MISSING, f"{path} is deleted", teams, path, questions, {path: None}, links=broken)


def _with_figures(scene):
    """Best is a fact with one figure, which must then be what was asked for."""
    for path, questions in scene.answered():
        if found := texts.figures(scene.truth.fact(questions[0])):
            yield len(found) > 1, path, questions, found[0]


def _changed(scene):
    for rank, path, questions, old in _with_figures(scene):
        text, fact = (old.replaced_by(old.raised, each) for each in (scene.files[path], scene.truth.fact(questions[0])))
        if texts.contains(text, fact) and not texts.holds(scene.index.answer(questions[0]).sentences, fact):
            story, teams = f"{old} becomes {old.raised} in {path}", (scene.truth.team_of(path),)
            yield rank, Fault(CHANGED, story, teams, path, questions, {path: text}, figures=(old, old.raised))


def _contradiction(scene):
    """The nearest other note restates the fact with another figure."""
    for rank, path, questions, old in _with_figures(scene):
        fact = scene.truth.fact(questions[0])
        near = [match.path for match in scene.index.search(f"{questions[0]} {fact}", limit=50)]
        other = next((each for each in [*near, *scene.index.notes] if each != path and scene.is_free(each)), None)
        if not other:
            continue
        sentence = old.replaced_by(old.raised, next(each for each in texts.sentences(fact) if old.number in each))
        passage = RESTATEMENTS[scene.count(CONTRADICTION) % len(RESTATEMENTS)].format(
            title=posixpath.basename(path).rpartition(".")[0].replace("-", " ").capitalize(),
            sentence=sentence,
            lowered=sentence[0].lower() + sentence[1:],
            question=questions[0],
            figure=old.raised,
        )
        story, teams = (
            f"{other} gains “{texts.plain(passage)}”, against {path}",
            map(scene.truth.team_of, (path, other)),
        )
        changes = {other: f"{scene.files[other].rstrip()}\n\n{passage}\n"}
        yield rank, Fault(CONTRADICTION, story, tuple(teams), path, questions, changes, passage, (old, old.raised))


def _renamed(scene):
    """Links to it break, and the agent cites the old path until its next refresh."""
    for path, questions in scene.answered_notes().items():
        stem, ending = posixpath.splitext(path)
        new = f"{stem}-guide{ending}"
        if new in scene.files or posixpath.basename(stem).lower() in ("index", "readme"):
            continue
        after = {each: text for each, text in scene.files.items() if each != path} | {new: scene.files[path]}
        broken = tuple(link for link in links.links_to(path, scene.files) if not links.resolve(link[1], link[0], after))
        teams = (*(scene.truth.team_of(each) for each in [path, *(source for source, _ in broken)]), AGENT_TEAM)
        changes = {path: None, new: scene.files[path]}
        yield not broken, Fault(RENAMED, f"{path} becomes {new}", teams, path, questions, changes, links=broken)


def _leak(scene):
    text = LEAKS[scene.count(LEAK) % len(LEAKS)]
    for _, questions in scene.answered():
        yield 0, Fault(LEAK, f"The agent adds “{text}”", (AGENT_TEAM,), questions=questions, text=text)


def _rejected(scene):
    text = SLIPS[scene.count(REJECTED) % len(SLIPS)][0]
    busy = [fault.teams[0] for fault in scene.faults if fault.kind == REJECTED and fault.mended_on is None]
    for team in scene.teams:
        if team not in busy:
            yield 0, Fault(REJECTED, f"The pipeline of {team} writes “{text}”", (team,), text=text)


def _reverted(scene):
    used = {question for fault in scene.faults if fault.kind == REVERTED for question in fault.questions}
    for fix in scene.proved_fixes:
        if scene.is_free(fix.path) and fix.added in scene.files[fix.path] and used.isdisjoint(fix.questions):
            changes = {fix.path: scene.files[fix.path].replace(fix.added, "") or None}
            questions = tuple(each for each in fix.questions if scene.truth.is_answered(each, scene.index))
            story, teams = f"A proved fix in {fix.path} is undone", (scene.truth.team_of(fix.path),)
            yield 0, Fault(REVERTED, story, teams, fix.path, questions, changes)


CANDIDATES = {
    MISSING: _missing,
    CHANGED: _changed,
    CONTRADICTION: _contradiction,
    RENAMED: _renamed,
    LEAK: _leak,
    REJECTED: _rejected,
    REVERTED: _reverted,
}
"""Each gives (rank, fault) for every fault that it could plant. The lowest rank is best."""
