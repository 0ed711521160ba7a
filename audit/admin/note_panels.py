"""What people and agents want of a note, on its page."""

from typing import Any

from django.utils import timezone

from audit.briefs.links import MOST_GAPS, brief_path
from audit.conversations.ingest import logs_of
from audit.quality.note_use import DAYS, has_ratings, use_of
from feedback.gaps.models import MOST_ASKED, GapGroup, Work
from kebivo.console.panels import Panel, register_panel
from knowledge.models import Note

GAPS_SHOWN = 5


@register_panel(Note)
class NoteGapsPanel(Panel):
    item: Note
    template = "audit/note_gaps.html"
    order = 30

    def context(self) -> dict[str, Any]:
        gaps = GapGroup.objects.visible_to(self.user).about_note(self.item.pk)
        listed = list(gaps.select_related("work").order_by(*MOST_ASKED)[:MOST_GAPS])
        number = gaps.count()
        return {
            "first": listed[:GAPS_SHOWN],
            "others": listed[GAPS_SHOWN:],
            "has_look": any(gap.work.kind == Work.LOOK for gap in listed),
            "unlisted": number - len(listed),
            "brief": brief_path([gap.pk for gap in listed], of=number),
        }


@register_panel(Note)
class NoteUsePanel(Panel):
    item: Note
    template = "audit/note_use.html"
    order = 60

    def context(self) -> dict[str, Any]:
        if use := use_of(self.item):
            return {"use": use, "days": DAYS, "has_ratings": has_ratings(self.item)}
        return {"days": DAYS, "is_connected": logs_of(self.item.knowledge_base, now=timezone.now()).are_set_up}
