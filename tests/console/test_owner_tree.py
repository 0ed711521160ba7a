"""Choosing owners from the tree of folders or pages."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from audit.context import Audit
from audit.models import Finding
from audit.running import run_audit
from kebivo.core.links import console_path
from kebivo.core.models import Team
from knowledge.models import KnowledgeBase, Note, ProjectLink
from knowledge.owner_tree import OwnerTree, PlainNote
from knowledge.owners import Owners
from knowledge.paths import path_key
from knowledge.syncing import sync_next, sync_source
from tests.support.audits import FRESH, NOW
from tests.support.confluence import StandIn, link
from tests.support.forms import forms_on

ODD = 'Q&A: <b>pay, "bonus"\n'


@pytest.fixture
def client(signed_in, administrator):
    return signed_in(administrator)


@pytest.fixture
def tree(handbook):
    notes = ["index.md", "pay/a.md", "pay/uk/b.md", f"{ODD}/c.md"]
    handbook.write(dict.fromkeys(notes, FRESH) | {"pay/own.md": "---\nowner: hr\n---\n"}).audit()
    return url_of(handbook.row)


def url_of(knowledge_base):
    return f"/admin/knowledge/knowledgebase/{knowledge_base.pk}/owners/"


def choose(client, page, choices):
    """`choices` go from a path to a team, or to None."""
    (form,) = forms_on(client.get(page) if isinstance(page, str) else page)
    rows = {json.loads(value[0]): name for name, value in form.fields.items() if name.endswith("-path")}
    picked = {rows[path].replace("path", "team"): team.pk if team else "" for path, team in choices.items()}
    return client.post(form.url, form.fields | picked, follow=True)


def rows_of(reply):
    return {row.path: (row.node.notes, row.seen or row.inherited) for row in reply.context["rows"]}


def stored():
    return KnowledgeBase.objects.get().owners


def test_each_node_has_its_count_and_its_team_and_the_notes_follow(client, tree, handbook, project, hr, it):
    ProjectLink.objects.create(project=project, knowledge_base=handbook.row)

    reply = choose(client, tree, {"pay": it, "pay/uk/b.md": hr, ODD: it})

    rows = rows_of(reply)
    assert [rows[path] for path in ("pay", "pay/uk", "pay/uk/b.md", "index.md")] == [
        (3, it.pk),
        (1, "it"),
        (1, hr.pk),
        (1, "hr"),
    ]
    assert "1 kept by the owner that it names" in reply.text
    assert "<b>" not in reply.text
    assert set(Note.objects.filter(team=it).values_list("path", flat=True)) == {"pay/a.md", f"{ODD}/c.md"}
    assert ProjectLink.objects.get().knowledge_base == handbook.row


def test_the_main_form_leaves_the_choices_alone(client, tree, handbook, it):
    main = forms_on(client.get(console_path(handbook.row)))[-1]
    choose(client, tree, {ODD: it})

    assert client.post(main.url, main.fields | {"name": "renamed"}).status_code == 302
    assert stored() == {ODD: it.pk}


def test_two_administrators_keep_each_others_choices_or_are_told(client, tree, hr, it):
    first, second = client.get(tree), client.get(tree)
    choose(client, tree, {"pay": it})

    choose(client, first, {"index.md": it})
    refused = choose(client, second, {"pay": hr, "pay/uk": it})

    assert refused.status_code == 409
    assert "Someone gave “pay” to it" in refused.text
    assert stored() == {"pay": it.pk, "index.md": it.pk}
    choose(client, refused, {})
    assert stored() == {"pay": hr.pk, "pay/uk": it.pk, "index.md": it.pk}


def test_a_path_that_has_gone_is_shown_and_kept_until_it_is_removed(client, tree, handbook, hr, it):
    handbook.set(owners={"old": it.pk, "./PAY/": it.pk})

    reply = choose(client, tree, {"pay": hr})
    assert [row.path for row in reply.context["strays"]] == ["old"]
    assert stored() == {"old": it.pk, "pay": hr.pk}

    choose(client, tree, {"old": None, "pay": None})
    assert stored() == {}


def test_a_deleted_team_and_a_damaged_form_are_refused(client, tree):
    team = Team.objects.create(name="short-lived")
    page, gone = client.get(tree), Team(pk=team.pk)
    team.delete()
    assert "has been deleted" in choose(client, page, {"pay": gone}).text

    (form,) = forms_on(page)
    for damage in ({"form-0-path": "["}, {"form-0-path": "7"}, {"form-0-path": '"\\ud800"'}, {"form-TOTAL_FORMS": ""}):
        assert client.post(tree, form.fields | damage).status_code == 422
    assert stored() == {}


def test_a_page_stands_for_those_under_it(client, remote_base, web_server, loopback_allowed, hr, it):
    confluence = StandIn(web_server)
    benefits = confluence.add("Benefits", f"<p>{link('Gone')}</p>")
    confluence.add("Leave: UK, US", parent=benefits)
    base = remote_base("confluence", confluence.url, token=confluence.token, **confluence.settings)
    sync_source(base)
    run_audit(Audit(knowledge_base=base, now=NOW, is_dry=False), ["notes"])
    top = "Benefits"

    def owned():
        sync_next()
        return sorted(Note.objects.filter(team=it).values_list("title", flat=True))

    assert rows_of(choose(client, url_of(base), {top: it}))[top] == (2, it.pk)
    assert owned() == ["Benefits", "Leave: UK, US"]
    assert Finding.objects.get(code="broken_link").team == it
    choose(client, url_of(base), {f"{top}.html": hr})
    assert owned() == ["Leave: UK, US"]


def test_ten_thousand_notes_are_shown_a_part_at_a_time(client, handbook, it):
    paths = [f"flat/{n:05}.md" for n in range(9000)] + [f"deep/{n % 10}/{n}.md" for n in range(1000)]
    Note.objects.bulk_create(Note(knowledge_base=handbook.row, path=path) for path in paths)
    handbook.set(owners={f"gone/{n}": it.pk for n in range(500)})
    url = url_of(handbook.row)

    assert rows_of(client.get(url)) == {"deep": (1000, "hr"), "flat": (9000, "hr")}
    choose(client, f"{url}?under=flat&page=90", {"flat/08999.md": it})
    choose(client, f"{url}?q=DEEP 777", {"deep/7/777.md": it})

    assert list(rows_of(client.get(f"{url}?chosen"))) == ["deep/7/777.md", "flat/08999.md"]
    assert len(stored()) == 502


names = st.lists(st.sampled_from(["a", "A", "b", "v1", "v1.2", "x: y"]), min_size=1, max_size=3).map("/".join)


@given(
    stems=st.sets(names, max_size=8),
    chosen=st.dictionaries(st.tuples(names, st.sampled_from(["", ".html"])).map("".join), st.integers(1, 3)),
    holds_pages=st.booleans(),
)
def test_the_tree_shows_the_team_that_each_note_gets(stems, chosen, holds_pages):
    chosen = {path_key(path): team for path, team in chosen.items()}
    owners = Owners(KnowledgeBase(team_id=9), holds_pages=holds_pages)
    owners.folders = sorted(chosen.items(), key=lambda pair: -len(pair[0]))

    tree = OwnerTree([PlainNote(f"{stem}.html", "") for stem in stems], chosen, holds_pages=holds_pages)

    assert tree.root.notes == len(stems)
    for stem in stems:
        node = tree.nodes.get(path_key(f"{stem}.html")) or tree.nodes[path_key(stem)]
        assert (node.chosen or node.inherited(9)) == owners.team_id(f"{stem}.html")
    assert len(tree.strays) + tree.root.chosen_inside == len(chosen)
