"""One person's Write next."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple
from uuid import UUID

from django.db.models import Exists, OuterRef

from feedback.gaps.models import MOST_ASKED, Cause, GapGroup, GapWork, Work
from feedback.write_next.demand import Demand
from feedback.write_next.gaps import Askings, Gap, by_row, demand_for, read_askings, read_gaps, score_of, to_rank
from feedback.write_next.priorities import GAPS_READ, REPORTS_READ
from kebivo.core.models import User

ALWAYS_READ = 20
"""Of the newest gaps, those that came back and the person's own, which a stored priority may not know of yet."""
YOURS = 1
"""Added to a row's score, so what the person has claimed counts double."""
IN_A_TIE = (Work.CORRECT, Work.WRITE, Work.MISSED, Work.LOOK)


@dataclass
class Row:
    members: list[Gap]
    askings: Askings
    shared_trail: tuple[str, ...] = ()
    """Of the rows that it was joined from."""

    @cached_property
    def demand(self) -> Demand:
        return demand_for(self.members, self.askings)

    @cached_property
    def works(self) -> list[tuple[Work, int]]:
        """How many of its gaps need each, the commonest first."""
        numbers = Counter(Work(gap.work) for gap in self.members)
        return sorted(numbers.items(), key=lambda pair: (-pair[1], IN_A_TIE.index(pair[0])))

    @cached_property
    def work(self) -> Work:
        """Where as many seem answered as unanswered, Kebivo doesn't know."""
        work, most = self.works[0]
        return Work.LOOK if work == Work.WRITE and (Work.MISSED, most) in self.works else work

    @property
    def other_works(self) -> list[tuple[Work, int]]:
        return [pair for pair in self.works if pair[0] != self.work]

    @property
    def note_id(self) -> int | None:
        return next((gap.note_id for gap in self.members if gap.note_id), None)

    @cached_property
    def gaps(self) -> list[Gap]:
        """Those that need the row's own work first, and of them the most wanted."""
        return sorted(self.members, key=lambda g: (g.work != self.work, -demand_for([g], self.askings).score, g.id))

    @property
    def cause(self) -> Cause:
        causes = Counter(gap.cause for gap in self.gaps if gap.work == self.work)
        return Cause(causes.most_common(1)[0][0]) if causes else Cause.UNSURE

    @property
    def heading(self) -> str:
        return self.trail[-1] if self.trail else ""

    @cached_property
    def trail(self) -> tuple[str, ...]:
        """Down to the innermost heading that most of its gaps come under, or else its first gap's."""
        if self.shared_trail:
            return self.shared_trail
        trails = [gap.heading.split(" › ") for gap in self.gaps if gap.note_id and gap.heading]
        under = Counter(tuple(trail[:depth]) for trail in trails for depth in range(2, len(trail) + 1))
        shared = [trail for trail, number in under.items() if 2 * number > len(trails)]
        return max(shared, key=len) if shared else tuple(trails[0]) if trails else ()

    @property
    def times(self) -> int:
        misses = [each.miss for gap in self.members for each in self.askings.get(gap.id, ()) if each.miss]
        return sum(gap.times for gap in self.members) - (len(misses) - len(set(misses)))

    @property
    def last_asked(self) -> datetime:
        return max(gap.last_asked for gap in self.members)

    @property
    def has_come_back(self) -> bool:
        return any(gap.reopen_count for gap in self.members)

    @property
    def assignee_ids(self) -> set[int]:
        return {gap.assignee_id for gap in self.members if gap.assignee_id}

    def place_for(self, user: User) -> tuple[bool, float, UUID]:
        """What colleagues have claimed doesn't raise a row, and a row that is all theirs comes last."""
        left = [gap for gap in self.members if gap.assignee_id in (None, user.pk)]
        gaps = left or self.members
        score = score_of(gaps, self.demand if len(gaps) == len(self.members) else demand_for(gaps, self.askings))
        return not left, -score - (YOURS if user.pk in self.assignee_ids else 0), min(gap.id for gap in gaps)


class Ranking(NamedTuple):
    rows: list[Row]
    gaps_read: int
    is_cut: bool
    """More gaps are waiting than were read, so a row may lack some."""


def ranking_for(user: User) -> Ranking:
    ids, is_cut = _gaps_to_read(user)
    gaps = read_gaps(GapGroup.objects.filter(pk__in=ids))
    lightest = sorted(gaps, key=lambda gap: gap.times)
    totals = accumulate(gap.times for gap in lightest)
    askings = read_askings([gap.id for gap, total in zip(lightest, totals, strict=True) if total <= REPORTS_READ])
    rows = _joined([Row(members, askings) for members in by_row(gaps)])
    return Ranking(sorted(rows, key=lambda row: row.place_for(user)), len(gaps), is_cut)


def _joined(rows: list[Row]) -> list[Row]:
    """Topics that lead to one heading of one note are one piece of work."""
    by_place: dict[object, list[Row]] = defaultdict(list)
    for n, row in enumerate(rows):
        by_place[(row.members[0].project_id, row.note_id, row.trail) if row.trail else n].append(row)
    return [
        Row([gap for row in same for gap in row.members], same[0].askings, same[0].trail) if same[1:] else same[0]
        for same in by_place.values()
    ]


def _gaps_to_read(user: User) -> tuple[set[UUID], bool]:
    """And whether any are left out."""
    waiting = to_rank(GapGroup.objects.visible_to(user))
    most_asked = waiting.order_by(*MOST_ASKED).values_list("pk", flat=True)
    first = list(most_asked[: GAPS_READ + 1])
    if len(first) <= GAPS_READ:
        return set(first), False
    ranked = GapWork.objects.filter(Exists(waiting.filter(pk=OuterRef("pk"))), priority__gt=0).order_by("-priority")
    ids = set(ranked.values_list("pk", flat=True)[:GAPS_READ])
    ids.update(first[: max(GAPS_READ - len(ids), ALWAYS_READ)])
    for some in (most_asked.order_by("-pk"), most_asked.filter(has_come_back=True), most_asked.filter(assignee=user)):
        ids.update(some[:ALWAYS_READ])
    return ids, True
