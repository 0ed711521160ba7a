"""What an owner can do outside Kebivo, once an item has pointed at it: edit a note in git, or ask ops."""

import posixpath
import re

from tests.rehearsal import links, texts


class Workshop:
    """It knows the subjects, and nothing of the plan."""

    def __init__(self, team, *, truth, repository, agent):
        self.team, self.truth, self.repository, self._agent = team, truth, repository, agent

    @property
    def notes(self):
        return self.repository.notes

    def _change(self, changes, message):
        return self.repository.change(changes, message, f"The owner for {self.team}")

    def is_written(self, question):
        fact, present = self.truth.fact(question), [path for path in self.truth.notes(question) if path in self.notes]
        return any(not fact or texts.contains(self.notes[path], fact) for path in present)

    def write(self, question):
        """Writes the answer, under the asker's own words. Returns the note and what was added, which may be nothing."""
        path, fact = self.truth.notes(question)[0], self.truth.fact(question)
        if path not in self.notes:
            added = self.truth.lost.pop(path)
        else:
            added = f"\n\n## {question}\n\n{fact}\n"
            if not fact or added in self.notes[path]:
                return path, ""
        self._change({path: self.notes.get(path, "") + added}, "Answer a question")
        return path, added

    def remove_untrue(self, said):
        """Takes out of the notes what this sentence or reply repeats, if they know it to be wrong."""
        for path, passage in list(self.truth.untrue.items()):
            claim = passage.partition("\n\n")[2]
            if path in self.notes and (texts.contains(said, claim) or texts.contains(claim, said)):
                del self.truth.untrue[path]
                return self._change({path: self.notes[path].replace(passage, "")}, "Remove a wrong figure")
        return False

    def mend_link(self, note, target):
        """Points it at the note's new name, brings the note back, or else leaves only the link's words."""
        files, text = self.repository.files, self.notes.get(note, "")
        if not text or not target:
            return False
        was = links.resolve(target, note, dict.fromkeys([*self.truth.moved, *self.truth.lost], "") | files)
        if was in self.truth.lost:
            return self._change({was: self.truth.lost.pop(was)}, "Bring a note back")
        if was in self.truth.moved:
            old, new = (posixpath.splitext(posixpath.basename(each))[0] for each in (was, self.truth.moved[was]))
            for each in {to for to in links.targets_in(text) if links.resolve(to, note, files | {was: ""}) == was}:
                address, mark, anchor = each.partition("#")
                mended = re.sub(rf"(?i){re.escape(old)}(?=[./]?[a-z]*$)", new, address) + mark + anchor
                text = re.sub(rf"""(?<=[("'\[]){re.escape(each)}(?=[)"'\]| ])""", mended, text)
        else:
            text = re.sub(rf"\[([^\]]*)\]\([^)]*{re.escape(target)}[^)]*\)", r"\1", text)
        return self._change({note: text}, "Mend a link")

    def have_refreshed(self, *paths):
        """Ops read those notes into the agent's index again. Returns whether its copy was behind."""
        before = self._agent.index
        self._agent.refresh(self.notes, only=paths)
        return self._agent.index is not before

    def have_leak_stopped(self, question):
        leaked = self._agent.leaks.get(question)
        self._agent.leaks = {asked: text for asked, text in self._agent.leaks.items() if text != leaked}
