"""What an owner says about a fix."""

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from audit.models import Fix
from feedback.gaps.models import GapGroup
from kebivo.core.models import Agent, User
from kebivo.lib.errors import Refusal
from knowledge.formats.names import endings_of
from knowledge.models import KnowledgeBase, knowledge_base_for

MOST_PHRASES = 20


@transaction.atomic
def record_fix(
    group: GapGroup, *, by: User, note: str, must_contain: list[str], agent: Agent | None, is_nightly: bool
) -> Fix | None:
    """It replaces the group's earlier fix. `note` is a note's path, title or address."""
    if not (note or must_contain or is_nightly):
        Fix.objects.filter(group=group).delete()
        _lift_doubt(group)
        return None
    if not (knowledge_base := knowledge_base_for(group.project_id)):
        raise Refusal("This project has no knowledge base, so no audit would check the fix.")
    if is_nightly and not (must_contain and agent):
        raise Refusal("To check this every night, choose an agent and say what a right answer must contain.")
    if len(must_contain) > MOST_PHRASES:
        raise Refusal(f"A right answer may be asked to contain at most {MOST_PHRASES} things.")
    fix = Fix.objects.filter(group=group).first() or Fix(group=group)
    if (fix.must_contain, fix.agent, fix.is_nightly) != (must_contain, agent, is_nightly):
        fix.recorded_at = timezone.now()
    fix.knowledge_base, fix.doubt = knowledge_base, ""
    fix.note_path = _path_of(note, knowledge_base, by) if note else ""
    fix.must_contain, fix.agent, fix.is_nightly = must_contain, agent, is_nightly
    fix.team_id = _team_of(fix, by)
    fix.save()
    _lift_doubt(group)
    return fix


def _lift_doubt(group: GapGroup) -> None:
    if not fixes_of(group).exclude(doubt="").exists():
        GapGroup.objects.filter(pk=group.pk).update(is_doubted=False)


def _team_of(fix: Fix, by: User) -> int | None:
    """One of the gap's teams that the person is in. Among several, the note's team comes first, then the agent's."""
    owners = fix.group.team_ids()
    theirs = [pk for pk in by.team_ids() if pk in owners] or owners
    likely: list[int | None] = list(fix.knowledge_base.notes.filter(path=fix.note_path).values_list("team", flat=True))
    if fix.agent:
        likely.append(fix.agent.team_id)
    return next((pk for pk in [*likely, *sorted(theirs)] if pk in theirs), None)


def fixes_of(group: GapGroup) -> QuerySet[Fix]:
    """Its own, and those of the gaps that were merged into it, which go on being checked."""
    return Fix.objects.filter(group__in=group.family_ids()).order_by("pk")


def keep_earlier_fix(group: GapGroup) -> None:
    """For a group that is resolved with nothing said of the fix. The next audit looks at its notes afresh."""
    fixes_of(group).update(doubt="")


def _path_of(name: str, knowledge_base: KnowledgeBase, user: User) -> str:
    """A note that was written a moment ago isn't in the index yet, so the source is asked too."""
    name, notes = name.removeprefix("./").strip("/"), knowledge_base.notes
    for found in (
        notes.filter(path__in=[name, f"{name}.md"]),
        notes.filter(Q(path__iexact=name) | Q(title__iexact=name)),
        notes.filter(address__in=[name, f"{name}/"]),
    ):
        if len(paths := list(found.values_list("path", flat=True)[:2])) == 1:
            return paths[0]
    path, endings = knowledge_base.open_source().locate(name), endings_of(knowledge_base.formats or ["md"])
    if path and (path.lower().endswith(endings) or notes.filter(path=path).exists()):
        return path
    from kebivo.lib.validation import nearest  # it loads pydantic, which the notes check has no use for

    known = notes.visible_to(user).values_list("path", flat=True)[:20_000]
    raise Refusal(f"There is no note {name!r} in {knowledge_base}.{nearest(name, known)}")


@transaction.atomic
def stop_nightly_check(group: GapGroup, *, by: User, fix: Fix | None = None) -> None:
    """Every check of the gap, unless one is named."""
    fixes = fixes_of(group).filter(pk=fix.pk) if fix else fixes_of(group)
    if fixes.filter(is_nightly=True).update(is_nightly=False):
        group.log("Nightly check stopped", by=by)
