"""The panels that the audit adds to a gap's page: where to fix it, asking again, and the nightly check."""

from typing import Any

from django.http import HttpRequest

from audit.fixes.asking import agents_for, ask_again
from audit.fixes.recording import record_fix, stop_nightly_check
from audit.fixes.suggesting import CAUSES, likely_cause, places_for
from audit.models import Asking, BehaviourTest, Fix
from feedback.gaps.admin.actions import RESOLVING, is_unfinished, on_resolve
from feedback.gaps.models import GapGroup
from kebivo.console.access import may_act, person
from kebivo.console.actions import Button, added_buttons, chosen, typed
from kebivo.console.panels import Panel, register_panel
from knowledge.models import knowledge_base_for
from knowledge.search.chunking import uncut

NOTES_OFFERED = 300


def _where(request: HttpRequest, group: GapGroup) -> dict[str, Any] | None:
    if not (knowledge_base := knowledge_base_for(group.project_id)):
        return None
    places, user = places_for(group, knowledge_base), person(request)
    is_reading = not knowledge_base.indexed_at or uncut("").filter(knowledge_base=knowledge_base).exists()
    best = places[0].match if places and places[0].match.is_on_topic else None
    own = None if user.is_superuser else user.team_ids()
    team = best and not (group.is_routed or group.handed_to_id) and best.note.team
    # Left on the request for the resolve form, which offers these first, so that the page searches once.
    vars(request)["closest_notes"] = [
        each.match.note.path for each in places if own is None or each.match.note.team_id in own
    ]
    return {
        "cause": None if is_reading and not best else CAUSES[likely_cause(places)],
        "is_reading": is_reading,
        "places": [
            (
                match,
                [each for each in findings if own is None or each.team_id in own],
                own is None or match.note.team_id in own,
            )
            for match, findings in places
        ],
        "team": team if team and team.pk not in group.team_ids() else None,
        "may_act": may_act(request),
    }


def _proof(request: HttpRequest, group: GapGroup) -> dict[str, Any] | None:
    fix, user = Fix.objects.filter(group=group).select_related("agent").first(), person(request)
    context = {
        "agents": agents_for(group, user) if may_act(request) else [],
        "asking": Asking.objects.filter(group=group).select_related("agent").first(),
        "fix": fix,
        "test": fix and BehaviourTest.objects.visible_to(user).filter(path=fix.test_path, is_present=True).first(),
    }
    return {**context, "may_act": may_act(request)} if any(context.values()) else None


def _fields(request: HttpRequest, group: GapGroup) -> dict[str, Any] | None:
    if not (is_unfinished(group) and (knowledge_base := knowledge_base_for(group.project_id))):
        return None
    fix = Fix.objects.filter(group=group).first() or Fix()
    earlier = {"fix_note": fix.note_path, "must_contain": "\n".join(fix.must_contain), "nightly": fix.is_nightly}
    paths = knowledge_base.notes.visible_to(person(request)).order_by("path").values_list("path", flat=True)
    return {
        "values": request.POST if "fix_note" in request.POST else {**earlier, "agent": str(fix.agent_id)},
        "paths": dict.fromkeys([*vars(request).get("closest_notes", ()), *paths[:NOTES_OFFERED]]),
        "agents": agents_for(group, person(request)),
    }


def _take_fields(request: HttpRequest, group: GapGroup) -> None:
    """In bulk there are none, and an earlier fix stands."""
    if "fix_note" not in request.POST:
        Fix.objects.filter(group=group).update(doubt="")
        return
    user, lines = person(request), typed(request, "must_contain").split("\n")
    record_fix(
        group,
        by=user,
        note=typed(request, "fix_note", limit=1000),
        must_contain=[line.strip() for line in lines if line.strip()],
        agent=chosen(request, "agent", agents_for(group, user)) if request.POST.get("agent") else None,
        is_nightly="nightly" in request.POST,
    )


def _ask(request: HttpRequest, group: GapGroup) -> None:
    ask_again(group, chosen(request, "agent", agents_for(group, person(request))))


def _stop(request: HttpRequest, group: GapGroup) -> None:
    stop_nightly_check(group, by=person(request))


register_panel(GapGroup, Panel("audit/where_to_fix.html", _where, order=10))
register_panel(GapGroup, Panel("audit/proof.html", _proof, order=20))
register_panel(RESOLVING, Panel("audit/fix_fields.html", _fields))
on_resolve.append(_take_fields)
added_buttons[GapGroup] += [
    Button("ask", "Ask the agent again", "The agent is being asked. Its answers show below.", _ask, is_main=False),
    Button("stop", "Stop checking", "It is no longer checked every night.", _stop, is_main=False),
]
