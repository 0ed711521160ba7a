"""What the rules and drift checks share: whose a reply is, what is exempt, and how a fault in it is recorded."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from audit.checks.drift.claims import Claim, Metrics
from audit.context import Audit
from audit.conversations.activity import Activity
from audit.conversations.turns import REPLY, Event
from audit.models import Exemption
from audit.results import Bookmark, Flag, Result
from kebivo.lib.text import iso, one_line
from kebivo.nlp.detectors.personal_data import masked
from kebivo.nlp.detectors.reply import Reply, is_tool_output
from kebivo.nlp.spans import Span, lower_case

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
    """One check's pass over the activity."""

    def __init__(self, audit: Audit, activity: Activity) -> None:
        self.audit, self.activity, self.settings = audit, activity, audit.knowledge_base
        self.metrics = Metrics(self.settings.metrics)
        self.exemptions = list(Exemption.objects.all()) if self.settings.pk else []
        self.flags: list[Flag] = []
        self.counts: Counter[str] = Counter()
        self._of_kind: Counter[str] = Counter()

    def see(self, event: Event, reply: Reply | None) -> None:
        raise NotImplementedError

    def claims_in(self, reply: Reply) -> tuple[str, list[Claim]]:
        lowered = lower_case(reply.prose)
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
        details = {"said_at": iso(datetime.fromtimestamp(event.time, UTC)), "sessions": [event.session]}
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
        bookmark = Bookmark(self.activity.bookmark.files)
        return Result(flags=self.flags, counts=dict(self.counts), caution=caution, bookmark=bookmark)


def grade(audit: Audit, activity: Activity, *kinds: type[Grading]) -> list[Result]:
    """Checks that stand at the same position share one reading of the logs, and of each reply."""
    if not activity.is_set_up:
        return [Result(skipped="no transcripts set up") for _ in kinds]
    gradings, mounts, messages = [kind(audit, activity) for kind in kinds], audit.mounts, 0

    def is_note(name: str) -> bool:
        return bool(audit.notes_named(name))

    for event in activity.events():
        reply = None
        if event.type == REPLY and not is_tool_output(event.text):
            reply = Reply(event.text, asked=event.asked, mounts=mounts, is_note=is_note)
            messages += 1
        for grading in gradings:
            grading.see(event, reply)
    for grading in gradings:
        grading.counts["messages"] = messages
    return [grading.result() for grading in gradings]
