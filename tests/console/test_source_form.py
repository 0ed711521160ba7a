"""Adding, changing and testing a knowledge base's source."""

import zipfile

import pytest
from django.contrib.admin.models import LogEntry
from django.db import connection

from kebivo.console import held_secrets
from kebivo.core.links import console_path
from knowledge.admin.source_fields import HELP, SETTINGS
from knowledge.models import KnowledgeBase, ProjectLink, Sync
from knowledge.sources.remote.names import TITLES, remote_class
from tests.support.confluence import StandIn
from tests.support.forms import forms_on
from tests.support.git_host import GitHost

pytestmark = pytest.mark.usefixtures("loopback_allowed")
ADD = "/admin/knowledge/knowledgebase/add/"
URL, TOKEN, ROOT = "http://127.0.0.1:9/handbook", "t0ken-of-the-source", "0123456789abcdef0123456789abcdef"
EVERY_FIELD = {"path": "/srv/x", "branch": "main", "folder": "docs", "space": "HR", "root": ROOT, "user": "pat"}


@pytest.fixture
def client(signed_in, administrator):
    return signed_in(administrator)


def press(client, page, **fields):
    """Sends the main form of a page, given as its address or as an earlier reply."""
    form = forms_on(client.get(page) if isinstance(page, str) else page)[-1]
    reply = client.post(form.url, form.fields | fields, follow=True)
    assert TOKEN not in reply.text
    return reply


def errors(reply):
    return {name: found[0] for name, found in reply.context["adminform"].form.errors.items()}


def source():
    return KnowledgeBase.objects.values_list("source_type", "source_url", "source_token", "source_settings").get()


@pytest.fixture
def page(client):
    """Of a git source with a token."""
    press(client, ADD, name="handbook", kind="git", source_url=URL, source_token=TOKEN)
    return console_path(KnowledgeBase.objects.get())


@pytest.mark.parametrize("kind", TITLES)
def test_the_form_has_each_setting_of_each_source(kind):
    assert {name for name in SETTINGS if kind in HELP[name]} == set(remote_class(kind).Settings.model_fields)


@pytest.mark.parametrize(
    ("kind", "kept"),
    [
        ("git", {"branch": "main", "folder": "docs", "user": "pat"}),
        ("website", {}),
        ("confluence", {"space": "HR", "user": "pat"}),
        ("notion", {"root": ROOT}),
    ],
)
def test_only_the_chosen_kinds_fields_are_stored(client, kind, kept):
    reply = press(client, ADD, name="handbook", kind=kind, source_url=URL, source_token=TOKEN, **EVERY_FIELD)

    assert source() == (kind, URL, TOKEN, kept)
    assert KnowledgeBase.objects.get().path == ""
    assert Sync.objects.get().asked_at
    assert "Waiting" in reply.text
    press(client, reply)
    assert source() == (kind, URL, TOKEN, kept)
    assert [entry.get_change_message() for entry in LogEntry.objects.order_by("pk")] == ["Added.", "No fields changed."]


def test_notions_usual_address_is_stored_and_its_token_goes_nowhere_else(client):
    """No worker runs here and nothing is tested, so no request is made."""
    reply = press(client, ADD, name="handbook", kind="notion", root=ROOT, source_token=TOKEN)
    reply = press(client, reply, _continue=1)
    assert source() == ("notion", remote_class("notion").usual_url, TOKEN, {"root": ROOT})

    assert "give the token again" in errors(press(client, reply, source_url=URL))["source_token"]


def test_a_folder_keeps_nothing_of_a_source(client, page, tmp_path):
    press(client, page, kind="folder", **EVERY_FIELD | {"path": str(tmp_path)}, source_token="x" * 5000)

    assert source() == ("", "", "", {})


@pytest.mark.parametrize(
    ("fields", "at", "cause"),
    [
        ({"kind": "folder"}, "path", "Give the folder's path"),
        ({"kind": "folder", "path": "handbook"}, "path", "whole path"),
        ({"kind": "ftp"}, "kind", "valid choice"),
        ({"kind": "git", "source_url": "git@example.com:a/b.git"}, "source_url", "no SSH key"),
        ({"kind": "git", "source_url": "http://[", "source_token": TOKEN}, "source_url", "https://"),
        ({"kind": "git", "source_url": URL, "folder": "../x"}, "folder", "inside the repository"),
        ({"kind": "git", "source_url": URL, "user": "a:b"}, "user", "such as a colon"),
        ({"kind": "git", "source_url": URL, "source_token": f"{TOKEN} x"}, "source_token", "Copy it again"),
        ({"kind": "git", "source_url": URL, "edit_url": URL}, "edit_url", "{path}"),
        ({"kind": "website"}, "source_url", "https://"),
        ({"kind": "confluence", "source_url": URL}, "space", "This field is required"),
        ({"kind": "notion", "source_url": URL, "root": ROOT}, "source_token", "needs one"),
        ({"kind": "notion", "source_url": URL, "root": "Handbook"}, "root", "32 characters"),
    ],
)
def test_a_fault_shows_at_its_field(client, fields, at, cause):
    assert cause in errors(press(client, ADD, name="handbook", **fields))[at]
    assert not KnowledgeBase.objects.exists()


@pytest.mark.parametrize(
    ("fields", "token"),
    [
        ({"branch": "other"}, TOKEN),
        ({"source_url": f"{URL}/"}, TOKEN),
        ({"source_token": "another"}, "another"),
        ({"clear_source_token": "on"}, ""),
        ({"source_url": f"{URL}2"}, ""),
        ({"source_url": f"{URL}2", "source_token": "another"}, "another"),
    ],
)
def test_a_token_stays_only_with_its_address(client, page, fields, token):
    reply = press(client, page, **fields)

    assert source()[2] == token
    assert ("removed, because the address has changed" in reply.text) == (fields == {"source_url": f"{URL}2"})
    for url in (page, page.replace("change", "history"), "/admin/", ADD[:-4], ADD.replace("add", "export")):
        assert TOKEN.encode() not in client.get(url).getvalue()


def test_a_typed_token_outlasts_errors_without_being_shown(client):
    reply = press(client, ADD, kind="git", source_url=URL, source_token=TOKEN)
    assert set(errors(reply)) == {"name"}

    press(client, press(client, reply, name="handbook", timezone="Nowhere"), timezone="UTC")

    assert source()[2] == TOKEN


@pytest.mark.parametrize("change", ["server", "session", "hour"])
def test_a_typed_token_is_asked_for_again_rather_than_lost(client, administrator, signed_in, monkeypatch, change):
    reply = press(client, ADD, kind="git", source_url=URL, source_token=TOKEN)
    if change == "hour":
        monkeypatch.setattr(held_secrets, "HELD_FOR_SECONDS", -1)
    sender = signed_in(administrator) if change == "session" else client

    reply = press(sender, reply, name="handbook", source_url=URL.replace(":9", ":8") if change == "server" else URL)

    assert "give the token again" in errors(reply)["source_token"]


def test_a_form_of_the_last_release_still_works(client, hr, tmp_path):
    old = {"name": "handbook", "path": str(tmp_path), "owners": "pay: hr", "timezone": "UTC"}
    old |= {"tests": "_audit/tests", "reports": "_audit/reports", "required_fields": "status"}
    assert client.post(ADD, old).url == ADD[:-4]
    KnowledgeBase.objects.update(formats=["pdf"], edit_url=f"{URL}/{{path}}")

    client.post(console_path(KnowledgeBase.objects.get()), old | {"owners": "kit: hr"})

    saved = KnowledgeBase.objects.get()
    assert (saved.path, saved.owners, saved.formats) == (str(tmp_path), {"kit": hr.pk}, ["pdf"])
    assert saved.edit_url


def test_a_source_is_tested_before_it_is_saved_outside_any_transaction(client, web_server):
    confluence, database, depths = StandIn(web_server), connection.atomic_blocks, []
    confluence.token, confluence.interfere = TOKEN, lambda request: depths.append(len(database))
    typed = {"kind": "confluence", "source_url": confluence.url, "user": confluence.user, "formats": ["pdf"]}

    reply = press(client, ADD, **typed, space="NO", source_token=TOKEN, _test=1)
    assert not reply.context["trial"].has_worked
    reply = press(client, reply, space="HR", _test=1)

    assert "It works." in reply.text
    assert not errors(reply)
    assert set(depths) == {len(database)}
    assert not KnowledgeBase.objects.exists()
    press(client, reply, name="handbook")
    assert source() == ("confluence", confluence.url, TOKEN, confluence.settings)
    assert KnowledgeBase.objects.get().formats == ["pdf"]


def test_a_saved_token_is_tested_only_at_its_own_address(client, page, web_server, tmp_path):
    own, other = (GitHost(tmp_path / name, web_server, token=TOKEN).write({"a.md": "A"}).commit() for name in "ab")
    KnowledgeBase.objects.update(source_url=own.url)

    assert "It works." in press(client, page, _test=1).text
    assert "It works." not in press(client, page, source_url=other.url, _test=1).text

    assert other.server.requests
    assert not any("Authorization" in request.headers for request in other.server.requests)
    assert source()[1:3] == (own.url, TOKEN)


def test_a_folder_can_be_tested(client, tmp_path):
    def tested():
        return press(client, ADD, path=str(tmp_path / "notes"), _test=1).context["trial"].text

    assert "finds nothing that it can read" in tested()
    (tmp_path / "notes").mkdir()
    assert "finds no notes" in tested()
    for name in ("a.md", "b.md", "c.pdf"):
        (tmp_path / "notes" / name).write_text("x")
    assert tested() == "Kebivo finds 2 notes. It would leave out 1 document in other formats."
    assert "It was not tested." in press(client, ADD, path="notes", _test=1).text


def test_an_export_and_a_website_can_be_tested(client, tmp_path, web_server):
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as export:
        export.writestr(f"Benefits {ROOT}.md", "# Benefits\n\nYou get 25 days.")
    (tmp_path / "broken.zip").write_text("not a zip")
    html = (200, b"<title>Help</title><main><p>You get 25 days.</p></main>", {"Content-Type": "text/html"})
    site = web_server(lambda request: html if request.path == "/" else (404, b""))

    trials = [
        press(client, ADD, **source, _test=1).context["trial"]
        for source in (
            {"path": str(tmp_path / "export.zip")},
            {"path": str(tmp_path / "broken.zip")},
            {"kind": "website", "source_url": f"{site.url}/"},
            {"kind": "website", "source_url": f"{site.url}/gone"},
        )
    ]

    assert [trial.has_worked for trial in trials] == [True, False, True, False]
    assert trials[0].text == "Kebivo finds 1 note."


def test_a_test_does_not_hide_someone_elses_change(client, page, tmp_path):
    stale = client.get(page)
    press(client, page, name="theirs")

    assert "Someone changed this" in errors(press(client, stale, kind="folder", path=str(tmp_path), _test=1))["name"]


def test_an_owner_can_neither_test_nor_sync(client, page, owner, signed_in):
    form = forms_on(client.get(page))[-1]

    for url in (page, page.replace("change", "sync")):
        assert signed_in(owner).post(url, form.fields | {"_test": 1}).status_code == 403


def test_a_save_says_what_it_takes_away(client, handbook, project, tmp_path):
    handbook.write({"leave.md": "# Leave\n"}).audit()
    ProjectLink.objects.create(project=project, knowledge_base=KnowledgeBase.objects.create(name="wiki", path="/srv"))
    assert "will close as no longer checked" not in press(client, console_path(handbook.row)).text

    page = press(client, console_path(handbook.row), path=str(tmp_path), projects=[project.pk]).text

    assert "will close as no longer checked" in page
    assert f"The project {project} no longer answers from wiki." in page


@pytest.mark.parametrize(("chosen", "required"), [({}, []), ({"required_fields": "status"}, ["status"])])
def test_a_new_one_requires_only_the_fields_that_were_chosen(client, chosen, required):
    press(client, ADD, name="handbook", kind="git", source_url=URL, **chosen)

    assert KnowledgeBase.objects.get().required_fields == required
