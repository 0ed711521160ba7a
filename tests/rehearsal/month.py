"""The order of each day."""

from contextlib import closing
from datetime import date

from tests.rehearsal import judging, pages
from tests.rehearsal.clock import Clock
from tests.rehearsal.company import Company
from tests.rehearsal.console import Console
from tests.rehearsal.desk import Desk
from tests.rehearsal.installation import Installation
from tests.rehearsal.mending import Workshop
from tests.rehearsal.owners import Owner
from tests.rehearsal.records import Diary, Sighting


def play(folder, material, *, start, days, seed, on_day):
    """Returns the diary. After the last day comes one more morning, for its audit and its spot checks."""
    clock, diary = Clock(folder / "clock", start), Diary(days)
    clock.move_to(0, 12)
    with closing(Installation(folder, clock)) as installation:
        company = Company(folder, material, seed=seed, clock=clock, installation=installation, diary=diary)
        with closing(company.agent):
            installation.start(material, company.repository.folder, company.agent.server.url)
            company.agent.connect()
            month = Month(company)
            month.wait_until(0, 13)
            for day in range(1, days + 1):
                month.morning(day)
                month.afternoon(day)
                on_day(day, diary)
            month.morning(days + 1)
            month.read_rates()
    return diary


class Month:
    def __init__(self, company):
        self.company, self.clock, self.diary = company, company.clock, company.diary
        self.installation = company.installation
        tools = {"truth": company.truth, "repository": company.repository, "agent": company.agent}
        self.owners = [
            Owner(Desk(team, Console(self.installation.url, email), self.clock, self.diary), Workshop(team, **tools))
            for team, email in self.installation.emails.items()
        ]

    def wait_until(self, day, hour):
        """Work in hand ends first, since a jump of the clock would cut its lease."""
        self.company.agent.flush()
        self.installation.settle()
        self.clock.move_to(day, hour)
        self.installation.settle()

    def morning(self, day):
        self.company.agent.refresh(self.company.repository.notes)
        self.wait_until(day, 5.1)
        self.company.note_what_is_mended()
        for owner in self.owners:  # all look before any acts, so that their order doesn't matter
            self.diary.sightings += [self._sighting(item, owner.desk.team) for item in owner.look()]
        for owner in self.owners:
            owner.work()
        self.wait_until(day, 9)
        for owner in self.owners:
            owner.finish()
        self.company.note_what_is_mended()
        if day % 7 == 1 and day > 1:
            progress = self.installation.administrator.open("/admin/progress/")
            self.diary.spot_checked[day // 7] = pages.spot_checked_rate(progress)

    def afternoon(self, day):
        self.company.plant()
        self.wait_until(day, 17)
        self.company.ask()
        self.company.write_letters()
        self.wait_until(day, 18)

    def _sighting(self, item, team):
        now, closings = self.clock.now, self.diary.closings.get(item.url, [])
        replies = judging.evidence(item, self.diary.exchanges, now=now, closed_at=max(closings, default=None))
        files = self.company.repository.files
        verdict, about = judging.judge(item, replies, faults=self.diary.faults, files=files, today=now.date())
        return Sighting(item.url, self.clock.day, team, item.kind, item.title, verdict, about, len(closings))

    def read_rates(self):
        weeks = self.installation.call("GET", "answer-rate", params={"weeks": min(104, self.diary.days // 7 + 2)})
        for week in weeks["weeks"]:
            number = (date.fromisoformat(week["week"]) - self.clock.start.date()).days // 7 + 1
            self.diary.counted[number] = week["answer_rate"]
