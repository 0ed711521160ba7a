"""Where routing the backlog again would help, and nobody has looked yet."""

from django.db.models import Count, Exists, OuterRef, Q

from feedback.gaps.models import MOST_ASKED, GapGroup, GroupChange, Rerouting
from feedback.gaps.rerouting import untouched
from kebivo.core.models import Project
from knowledge.models import Note

MANY = 10
LOOKED_AT = 500
"""Only the most asked, so that Home is as quick with a large backlog."""


def projects_with_a_backlog() -> list[Project]:
    """Many of their gaps came to the fallback without an owner's note being tried, and another team owns notes."""
    most_asked = GapGroup.objects.unfinished().order_by(*MOST_ASKED).values("pk")[:LOOKED_AT]
    lines = GroupChange.objects.filter(group=OuterRef("pk"), kind=GroupChange.Kind.ROUTED)
    # A line with a note, on a gap that the fallback has, says that the note had no owner then.
    tried = Exists(lines) & ~Exists(lines.exclude(note_path=""))
    # Apart, or SQLite walks every unclaimed gap.
    is_held = Exists(untouched(GapGroup.objects.filter(pk=OuterRef("pk"))).filter(~tried))
    held = GapGroup.objects.filter(is_held, pk__in=most_asked)
    crowded = held.values("project").annotate(number=Count("pk")).filter(number__gte=MANY).values("project")
    notes = Note.objects.filter(knowledge_base=OuterRef("knowledge__knowledge_base"), team__isnull=False)
    has_owners = Q(Exists(notes), fallback_team=None) | Exists(notes.exclude(team=OuterRef("fallback_team")))
    is_previewed = Exists(Rerouting.objects.filter(project=OuterRef("pk")))
    return list(Project.objects.filter(has_owners, ~is_previewed, pk__in=crowded))
