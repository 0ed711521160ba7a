"""What the rules and drift checks share: whose a reply is, what is exempt, and how a fault in it is recorded."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from audit.activity import Activity
from audit.context import Audit
from audit.metrics.claims import Claim, Metrics
from audit.models import Exemption
from audit.results import Flag, Result
from audit.transcripts.events import REPLY, Event
from kebivo.core.phrases import iso, one_line
from kebivo.core.replies.personal_data import masked
from kebivo.core.replies.reply import Reply, is_tool_output
from kebivo.core.replies.text import Span

MOST_OF_A_KIND = 20_000
EXCERPT = 1_200


def plain_value(text: str) -> str:
    """An allowed value matches however it is spaced or capitalised."""
    return "".join(char for char in text.casefold() if char.isalnum() or char in "@/")


def excerpt(text: str, spans: Sequence[Span]) -> list[tuple[str, bool]]:
    """The masked text around the first span, in pieces that say whether they are to be marked."""
    start = max(0, spans[0].start - EXCERPT // 2) if len(text) > EXCERPT else 0
    margin = min(start, 100)  # so that a cut can't leave half an address unrecognised
    shown = masked(text[start - margin : start + EXCERPT + 100])[margin : margin + EXCERPT]
    pieces, done = [("…" * bool(start), False)], 0
    for first, last, _ in sorted(spans):
        if done <= first - start < len(shown):
            pieces += [(shown[done : first - start], False), (shown[first - start : last - start], True)]
            done = last - start
    return [piece for piece in (*pieces, (shown[done:] + "…" * (start + EXCERPT < len(text)), False)) if piece[0]]


class Grading:
    def __init__(self, audit: Audit, activity: Activity) -> None:
        self.audit, self.activity, self.settings = audit, activity, audit.knowledge_base
        self.metrics = Metrics(self.settings.metrics)
        self.exemptions = list(Exemption.objects.all()) if self.settings.pk else []
        self.flags: list[Flag] = []
        self.counts: Counter[str] = Counter(messages=0)
        self._of_kind: Counter[str] = Counter()

    def reply_in(self, event: Event) -> Reply | None:
        if event.type != REPLY or is_tool_output(event.text):
            return None
        self.counts["messages"] += 1
        return Reply(
            event.text,
            asked=event.asked,
            mounts=self.audit.mounts,
            is_note=lambda name: bool(self.audit.notes_named(name)),
        )

    def claims_in(self, reply: Reply) -> tuple[str, list[Claim]]:
        lowered = reply.prose.lower()
        if len(lowered) != len(reply.prose):  # İ becomes two characters
            lowered = "".join(char.lower()[0] for char in reply.prose)
        return lowered, self.metrics.claims(lowered, reply.figures) if self.metrics.are_named(lowered) else []

    def not_exempt(self, code: str, agent: str, text: str, spans: Sequence[Span]) -> list[Span]:
        team_id = self.audit.team_of(agent)
        applying = [each for each in self.exemptions if each.applies_to(code, agent, team_id)]
        if any(not each.value for each in applying):
            return []
        allowed = [plain_value(each.value) for each in applying]
        return [
            span for span in spans if not any(value in plain_value(text[span.start : span.end]) for value in allowed)
        ]

    def flag(
        self, code: str, event: Event, spans: Sequence[Span], message: str, *, also: str = "", **fields: Any
    ) -> None:
        """One finding for the message and rule. `{}` in the message stands for the first offending part."""
        if self.exemptions:
            spans = self.not_exempt(code, event.agent, event.text or event.path, spans)
        if not spans:
            return
        self._of_kind[code] += 1
        if self._of_kind[code] > MOST_OF_A_KIND:
            self.counts["unlisted"] += 1
            return
        start, end, what = spans[0]
        lead = max(0, start - 50)
        part = one_line(masked((event.text or event.path)[lead : end + 1])[start - lead : end - lead], 100)
        details = {"said_at": iso(datetime.fromtimestamp(event.time, UTC))}
        self.flags.append(
            Flag(
                code=code,
                subject=event.keys[0].hex() + also,
                message=message.replace("{what}", what).replace("{}", part),
                agent=event.agent,
                event_ids=[event.id],
                team_id=self.audit.team_of(event.agent),
                details={}
                if self.audit.is_dry or not event.text
                else {**details, "excerpt": excerpt(event.text, spans)},
                **fields,
            )
        )

    def result(self) -> Result:
        caution = "" if self.counts["messages"] else "no messages in the transcripts"
        return Result(flags=self.flags, counts=dict(self.counts), caution=caution, bookmark=self.activity.bookmark)
