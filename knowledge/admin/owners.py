"""The page on which owners are chosen from a tree. It shows one part at a time, so that any tree fits a form."""

import json
from dataclasses import dataclass
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse

from kebivo.core.models import Team
from kebivo.lib.errors import Conflict, Refusal
from kebivo.lib.text import count
from knowledge.choosing_owners import Choice, choose_owners
from knowledge.models import KnowledgeBase
from knowledge.owner_tree import Node, OwnerTree, PlainNote, unfolded
from knowledge.owners import Owners
from knowledge.paths import path_key

ROWS = 100
"""Of the tree, and again of the paths that have gone. At three fields a row, Django takes 333 in one form."""
RELOAD = "Please reload the page, and try again."


class ChoiceForm(forms.Form):
    path = forms.CharField()
    """As JSON, since a browser changes the line ends in a field's value."""
    team = forms.IntegerField(required=False, min_value=1)
    seen = forms.IntegerField(required=False, min_value=1)

    def clean_path(self) -> str:
        path = forms.JSONField(required=False).to_python(self.cleaned_data["path"])
        if not isinstance(path, str) or "\0" in path or path != path.encode(errors="replace").decode():
            raise forms.ValidationError(RELOAD)
        return path


ChoiceForms = forms.formset_factory(ChoiceForm, max_num=2 * ROWS + 1, validate_max=True)


@dataclass(kw_only=True)
class Row:
    path: str
    seen: int | None
    node: Node | None = None
    depth: int = 0
    can_open: bool = False
    team_id: int | None = None
    inherited: str = ""
    number: int = 0

    @property
    def path_as_json(self) -> str:
        return json.dumps(self.path)


def owners_view(request: HttpRequest, knowledge_base: KnowledgeBase) -> HttpResponse:
    if request.method != "POST":
        return _show(request, knowledge_base, [])
    choices: list[Choice] = []
    try:
        choices = _posted_choices(request)
        changed = choose_owners(knowledge_base, choices)
    except Refusal as refusal:
        messages.error(request, str(refusal))
        knowledge_base.refresh_from_db()
        return _show(request, knowledge_base, choices, status=409 if isinstance(refusal, Conflict) else 422)
    if changed:
        admin.site.get_model_admin(KnowledgeBase).log_change(request, knowledge_base, "Chose owners.")
        messages.success(
            request, f"Saved {count(changed, 'change')}. The notes and their findings are with their teams."
        )
    else:
        messages.info(request, "There was nothing to change.")
    return redirect(request.get_full_path())


def _posted_choices(request: HttpRequest) -> list[Choice]:
    rows = ChoiceForms(request.POST)
    if not rows.is_valid():
        raise Refusal(RELOAD)
    return [Choice(row["path"], row["team"], row["seen"]) for row in rows.cleaned_data if row]


def _tree_of(knowledge_base: KnowledgeBase, holds_pages: bool) -> OwnerTree:
    """From the stored notes, since the files may be on another host."""
    owners = Owners(knowledge_base)
    rows = knowledge_base.notes.order_by("path").values_list("path", "title", "owner")
    notes = (PlainNote(path, title, owner.casefold() in owners.by_name) for path, title, owner in rows)
    return OwnerTree(notes, dict(reversed(owners.folders)), holds_pages=holds_pages)


def _part_asked_for(request: HttpRequest, tree: OwnerTree) -> tuple[list[Row], dict[str, Any]]:
    words, number = request.GET.get("q", "").strip(), request.GET.get("page")
    if words or "chosen" in request.GET:
        page = Paginator(tree.search(words) if words else tree.choices(), ROWS).get_page(number)
        rows = [Row(path=node.path, seen=node.chosen, node=node, can_open=bool(node.children)) for node in page]
        return rows, {"page": page, "words": words, "is_flat": True}
    top = tree.nodes.get(path_key(request.GET.get("under", "")), tree.root)
    page = Paginator(top.sorted_children(), ROWS).get_page(number)
    rows = [Row(path=top.path, seen=top.chosen, node=top)] if top.parent or top.chosen else []
    indent = len(rows)
    for node, depth, is_unfolded in unfolded(list(page), most=ROWS):
        can_open = bool(node.children) and not is_unfolded
        rows.append(Row(path=node.path, seen=node.chosen, node=node, depth=indent + depth, can_open=can_open))
    return rows, {"page": page, "trail": top.lineage()[1:]}


def _show(
    request: HttpRequest, knowledge_base: KnowledgeBase, unsaved: list[Choice], status: int = 200
) -> HttpResponse:
    holds_pages = knowledge_base.holds_pages
    tree, teams = _tree_of(knowledge_base, holds_pages), dict(Team.objects.values_list("pk", "name"))
    rows, context = _part_asked_for(request, tree)
    strays = [Row(path=path, seen=team_id) for path, team_id in sorted(tree.strays.items())[:ROWS]]
    wanted = {path_key(each.path): each.team_id for each in unsaved if each.team_id != each.seen_team_id}
    for number, row in enumerate([*rows, *strays]):
        row.number, row.team_id = number, wanted.get(path_key(row.path), row.seen)
        if row.node:
            row.inherited = teams.get(row.node.inherited(knowledge_base.team_id) or 0, "No team")
    context |= {
        **admin.site.each_context(request),
        "opts": KnowledgeBase._meta,
        "original": knowledge_base,
        "title": f"Owners in {knowledge_base}",
        "root": tree.root,
        "holds_pages": holds_pages,
        "teams": teams.items(),
        "rows": rows,
        "strays": strays,
        "more_strays": len(tree.strays) - len(strays),
        "row_count": len(rows) + len(strays),
    }
    return TemplateResponse(request, "knowledge/owners.html", context, status=status)
