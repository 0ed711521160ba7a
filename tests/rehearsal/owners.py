"""A team's owner, who reads Home each morning and takes the top few items in Kebivo's order."""

from tests.rehearsal import pages, texts
from tests.rehearsal.finding_work import FindingWork
from tests.rehearsal.gap_work import GapWork
from tests.rehearsal.records import DECLINED, RIGHT, WRONG

FROM_EACH_LIST = 2
GAPS_OF_A_ROW = 3
MOST_MARKS = 10
MARKS = {RIGHT: "right", WRONG: "wrong", DECLINED: "no_answer", None: "unsure"}


class Owner:
    def __init__(self, desk, workshop):
        self.desk, self.console = desk, desk.console
        self.gaps, self.findings = GapWork(desk, workshop), FindingWork(desk, workshop)
        self._behind = {}
        """The items of each row that was on Home at the last look."""

    def look(self):
        """Returns the items on Home that are new or have changed."""
        self.desk.look_for_proofs()
        self.home, known = self.console.open("/admin/"), self._behind
        self.to_write, self.needs = pages.rows_to_write(self.home), pages.rows_that_need(self.home)
        self._behind = {row: known[row] if row in known else self._items_of(row) for row in self.to_write + self.needs}
        return [item for row, items in self._behind.items() if row not in known for item in items]

    def _items_of(self, row):
        urls = pages.gaps_in(self.console.open(row.url)) if "?" in row.url else [row.url]
        return [pages.item_on(page) for page in self.desk.open_each(urls)]

    def work(self):
        self.gaps.follow_up()
        for page in self.desk.open_each(row.url for row in self.needs[:FROM_EACH_LIST]):
            self.findings.take(page)
        taken = 0
        for row in self.to_write:
            if taken < FROM_EACH_LIST:
                urls = [item.url for item in self._behind[row] if self.gaps.is_to_do(item)][:GAPS_OF_A_ROW]
                taken += bool(sum(self.gaps.take(page) for page in self.desk.open_each(urls)))
        for url in self.home.links('[aria-label="Spot checks"] a'):
            self._mark(self.console.open(url))

    def finish(self):
        self.gaps.read_replies(self.console.open("/admin/"))
        self.findings.finish_rejections()
        # What was closed and comes back must be read afresh, even if its row looks the same.
        closed = self.desk.diary.closings
        self._behind = {
            row: items
            for row, items in self._behind.items()
            if not any(
                closed[item.url][-1].date() == self.desk.clock.now.date() for item in items if item.url in closed
            )
        }

    def _mark(self, page):
        for _ in range(MOST_MARKS):
            if not page.offers("right"):
                return
            question, reply = page.texts(".k-turn .k-text")[-2:]
            page = self.console.send(page, MARKS[self._outcome(question, reply)])

    def _outcome(self, question, reply):
        """As it was when the reply was given."""
        shown = reply.partition("•••")[0][:400].rpartition(" ")[0]
        earlier = (each for each in reversed(self.desk.diary.exchanges) if each.is_staff and each.question == question)
        return next((each.outcome for each in earlier if texts.contains(each.reply, shown)), None)
