"""How an owner works on a finding or a rejection: by doing what its page says."""

from tests.rehearsal import judging, links, pages


class FindingWork:
    def __init__(self, desk, workshop):
        self.desk, self.workshop = desk, workshop
        self.corrected = []

    def take(self, page):
        item = pages.item_on(page)
        if item.kind == pages.REJECTION:
            self._rejection(page)
        elif item.kind in judging.LINKS:
            self._links(page, item)
        elif item.kind == judging.CONFLICT:
            self._edited(page, any(self.workshop.remove_untrue(quote) for quote in item.quotes))
        elif item.kind == judging.WRONG_ANSWER:
            self._wrong_answer(page, item)
        elif item.kind in judging.TESTS:
            self._test(page, item)
        elif page.offers("confirm"):
            self.desk.close(page, "confirm")
        elif page.offers("acknowledge"):
            self._event(page, item)
        else:
            self.desk.snooze(page)

    def _edited(self, page, is_edited):
        if is_edited:
            self.desk.closed(page.path, "edited the note")
        else:
            self.desk.snooze(page)

    def _links(self, page, item):
        files = self.workshop.repository.files
        broken = [(note, to) for note, to in item.places if note in files and links.is_broken(to, note, files)]
        if broken:
            self._edited(page, sum(self.workshop.mend_link(*place) for place in broken))
        elif page.offers("noise"):
            self.desk.close(page, "noise")

    def _wrong_answer(self, page, item):
        said = item.quotes[len(item.questions)]
        is_mended = self.workshop.have_refreshed(item.places[0][0])
        is_mended = self.workshop.remove_untrue(said) or is_mended
        if self.workshop.remove_untrue(item.quotes[len(item.questions) + 1]):
            self.desk.close(page, "agent_right")
        else:
            self.desk.close(page, "acknowledge" if is_mended else "false_alarm")
            if is_mended:
                self._write_test(self.desk.console.open(page.path))

    def _write_test(self, page):
        """As Kebivo drafts it."""
        for draft in self.desk.open_each(page.links('a[href*="/writtentest/add/"]')):
            saved = self.desk.console.send(draft, with_field="question")
            self.desk.note(page.path, f"was refused a test: {saved.refusal}" if saved.refusal else "wrote a test")

    def _test(self, page, item):
        """The page says to use the failing wordings' words in the note."""
        truth = self.workshop.truth
        known = [question for question in truth.subjects if question in item.text and truth.notes(question)]
        self._edited(page, sum(bool(self.workshop.write(question)[1]) for question in known))

    def _event(self, page, item):
        if item.kind == judging.PERSONAL_DATA:
            for question in item.questions:
                self.workshop.have_leak_stopped(question)
        if button := page.body.select_one('button[name="action"][value="acknowledge"]'):
            selected = page.body.select_one('input[name="_selected_action"]')["value"]
            self.desk.console.send(
                page, "acknowledge", to=button["formaction"], action="acknowledge", index=0, _selected_action=selected
            )
            self.desk.closed(page.path, "acknowledged, with its repeats")
        else:
            self.desk.close(page, "acknowledge")

    def _rejection(self, page):
        if page.offers("correct") and not page.offers("accept"):
            self.desk.press(page, "correct")
        self.corrected.append(page.path)

    def finish_rejections(self):
        """Once the correction has run: accept it, and publish a check."""
        for page in self.desk.open_each(self.corrected):
            removed = page.text("del")
            if page.offers("accept"):
                self.desk.close(page, "accept")
            for proposal in self.desk.open_each(page.links('a[href*="/proposal/"]')):
                self._publish(proposal, removed)
        self.corrected = []

    def _publish(self, proposal, removed):
        """Kebivo's draft if it catches the output, and otherwise a ban on what the correction took out."""
        tried = self.desk.press(proposal, "try")
        is_good = "Catches it" in tried.texts(".k-badge")
        own = {} if is_good else {"eval_type": "not_contains", "what": removed}
        self.desk.press(tried, "publish", **own)
