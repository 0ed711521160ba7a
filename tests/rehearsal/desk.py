"""An owner's seat at the console, which writes down what they do there."""

from datetime import timedelta

from tests.rehearsal import pages
from tests.rehearsal.console import text_of

SNOOZE = timedelta(14)


class Desk:
    def __init__(self, team, console, clock, diary):
        self.team, self.console, self.clock, self.diary = team, console, clock, diary
        self.awaiting_proof = []

    def open_each(self, urls):
        return (page for url in dict.fromkeys(urls) if (page := self.console.find(url)))

    def note(self, url, what):
        self.diary.actions.append((self.clock.day, self.team, url, what))

    def press(self, page, button, **typed):
        after = self.console.send(page, button, **typed)
        self.note(page.path, f"pressed {button}" + (f", and was refused: {after.refusal}" if after.refusal else ""))
        return after

    def close(self, page, button, **typed):
        if not self.press(page, button, **typed).refusal:
            self.closed(page.path, may_be_proved=button in ("resolve", "accept", "acknowledge"))

    def closed(self, url, how="", *, may_be_proved=True):
        self.diary.closings.setdefault(url, []).append(self.clock.now)
        if how:
            self.note(url, how)
        if may_be_proved:
            self.awaiting_proof.append((self.clock.day, url))

    def snooze(self, page):
        if page.offers("snooze"):
            self.press(page, "snooze", day=f"{self.clock.now + SNOOZE:%Y-%m-%d}")

    def hand_over(self, page, team):
        options = page.body.select('select[name="team"] option')
        self.press(page, "hand", team=next(option["value"] for option in options if text_of(option) == team))

    def look_for_proofs(self):
        """On the pages of what they closed, for a week."""
        day = self.clock.day
        waiting = [(closed_on, url) for closed_on, url in self.awaiting_proof if day - closed_on <= 7]
        proved = [page.path for page in self.open_each(url for _, url in waiting) if pages.item_on(page).is_proved]
        self.diary.proofs += [(day, url) for url in proved]
        self.awaiting_proof = [each for each in waiting if each[1] not in proved]
