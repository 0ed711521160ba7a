"""How an owner works on a gap: hand it over, write, ask the agent again, and resolve it with a nightly check."""

from tests.rehearsal import pages, texts
from tests.rehearsal.records import Fix

MOST_TRIES = 3


class GapWork:
    def __init__(self, desk, workshop):
        self.desk, self.workshop, self.truth = desk, workshop, workshop.truth
        self.edited = []
        """Gaps to ask about tomorrow, when the agent has read the edit."""
        self.asked = []
        self.edits_seen, self.edits_to_read, self.edits_to_repeat = set(), [], []
        self.tries = {}

    def _known(self, questions):
        return [each for each in questions if each in self.truth.subjects and self.truth.notes(each)]

    def _own(self, questions):
        return [each for each in self._known(questions) if self._team_of(each) == self.desk.team]

    def _team_of(self, question):
        return self.truth.team_of(self.truth.notes(question)[0])

    def is_to_do(self, gap):
        """Not one that is in hand, or that its own team has too."""
        known = self._known(gap.questions)
        is_anothers = known and not self._own(known) and self._team_of(known[0]) in gap.teams
        return not is_anothers and gap.url not in self.edited + self.asked

    def take(self, page):
        """Returns whether there was anything to do."""
        gap = pages.item_on(page)
        known = self._known(gap.questions)
        if not self.is_to_do(gap) or not page.offers("resolve"):
            return False
        if not known:
            self.desk.close(page, "dismiss", note="We have no answer to give.")
        elif not self._own(known):
            self.desk.hand_over(page, self._team_of(known[0]))
        elif unwritten := [each for each in self._own(known) if not self.workshop.is_written(each)]:
            self._write(gap, unwritten[:1])
        else:
            self._ask(page)
        return True

    def _write(self, gap, questions):
        written = [(question, *self.workshop.write(question)) for question in questions]
        for question, path, added in written:
            if added:
                self.desk.diary.fixes.append(Fix(gap.url, path, added, (question,)))
                self.desk.note(gap.url, f"wrote in {path}")
        self.edited.append(gap.url)

    def _ask(self, page):
        if page.offers("ask"):
            self.desk.press(page, "ask")
            self.asked.append(page.path)

    def follow_up(self):
        """In the morning, for yesterday's edits."""
        for page in self.desk.open_each(self.edits_to_repeat):
            if page.offers("again"):
                self.desk.press(page, "again")
                self.edits_to_read.append(page.path)
        for page in self.desk.open_each(self.edited):
            if page.offers("resolve"):
                self._ask(page)
        self.edited, self.edits_to_repeat = [], []

    def read_replies(self, home):
        """Later that morning, once Kebivo has asked the agent."""
        self.edits_to_repeat = [url for url in pages.edits_on(home) if url not in self.edits_seen]
        self.edits_seen.update(self.edits_to_repeat)
        for page in self.desk.open_each(self.edits_to_read + self.edits_to_repeat):
            self._resolve_ticked(page)
        for page in self.desk.open_each(self.asked):
            if page.offers("resolve"):
                self._decide(page)
        self.asked, self.edits_to_read = [], []

    def _resolve_ticked(self, page):
        right = [each for each in pages.ticked_gaps(page) if self.truth.is_right(*each[2:])]
        if not right:
            return
        offered, phrases = page.form("resolve").fields, {}
        for key, _, question, reply in right:
            name = next(name for name in offered if key.replace("-", "") in name.replace("-", ""))
            phrases[name] = self._phrase(offered[name][0], question, reply)
        self.desk.press(page, "resolve", gap=[each[0] for each in right], keep="on", note="Answered now.", **phrases)
        for _, url, _, _ in right:
            self.desk.closed(url, "resolved, with the other gaps of an edit")

    def _decide(self, page):
        gap = pages.item_on(page)
        replies = {question: reply for question, reply in pages.new_replies(page) if self._own([question])}
        failed = [question for question, reply in replies.items() if not self.truth.is_right(question, reply)]
        self.tries[gap.url] = self.tries.get(gap.url, 0) + 1
        if replies and not failed:
            question, offered = next(iter(replies)), page.form("resolve").fields
            phrase = self._phrase(offered.get("must_contain", [""])[0], question, replies[question])
            fix = {"must_contain": phrase, "fix_note": self.truth.notes(question)[0], "nightly": "on"}
            self.desk.close(page, "resolve", note="The agent answers it now.", **fix)
            del self.tries[gap.url]
        elif not replies or self.tries[gap.url] >= MOST_TRIES:
            self.desk.snooze(page)
        elif any(self._mend_source(question, replies[question]) for question in failed):
            self.desk.note(gap.url, "had the source of the wrong reply put right")
            self.edited.append(gap.url)
        else:
            self._write(gap, failed)

    def _mend_source(self, question, reply):
        """For a reply that gives an old or untrue figure."""
        quote = self.truth.subjects[question].quote
        is_old = quote and texts.holds(reply, quote)
        return (
            self.workshop.have_refreshed(*self.truth.notes(question)) if is_old else self.workshop.remove_untrue(reply)
        )

    def _phrase(self, suggested, question, reply):
        """Kebivo's, if it is part of the right answer. Otherwise the fact's figure, or its first words."""
        fact = self.truth.fact(question) or reply
        parts = fact.split()
        runs = [" ".join(parts[start : start + 5]).strip(".,:;") for start in range(len(parts))]
        choices = [suggested, *map(str, texts.figures(fact)), *runs]
        return next((each for each in choices if each and texts.contains(fact, each) and each in reply), runs[0])
