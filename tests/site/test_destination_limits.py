"""A destination's `text` and `conversation_questions`: in the set-up file, in the console and through an upgrade."""

import gzip
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from kebivo.core.links import console_path
from kebivo.core.models import Destination
from kebivo.core.notifications.outbox import team_mailbox
from kebivo.lib.errors import Conflict, Refusal
from kebivo.site.setup_file.apply import apply_file
from tests.releases.make import KEY
from tests.support.forms import forms_on
from tests.support.site import Site

KINDS = {
    "email": {"name": "d", "type": "email", "to": "hr@example.com"},
    "slack": {"name": "d", "type": "slack", "url": "https://chat.example.com/x"},
    "webhook": {"name": "d", "type": "webhook", "url": "https://example.com/x"},
}
ADD = "/admin/core/destination/add/"


def limits():
    return Destination.objects.values_list("text", "conversation_questions").get()


@pytest.fixture
def apply(db, tmp_path):
    def run(kind, warn=None, **keys):
        (tmp_path / "setup.json").write_text(json.dumps({"destinations": [KINDS[kind] | keys]}))
        return apply_file(tmp_path / "setup.json", warn=warn)

    return run


@pytest.fixture
def save(signed_in, administrator):
    """Sends the form as the page has it, with these changes."""
    console = signed_in(administrator)

    def send(path, **changes):
        [form] = [form for form in forms_on(console.get(path)) if "name" in form.fields]
        assert console.post(path, form.fields | changes).status_code == 302

    return send


@pytest.mark.parametrize(("kind", "text"), [("email", "full"), ("slack", "masked"), ("webhook", "")])
def test_a_new_destination_has_its_types_default(apply, kind, text):
    apply(kind)

    assert limits() == (text, False)
    assert apply(kind) == []


def test_an_old_file_leaves_an_old_chat_as_it_is_and_a_new_key_changes_it(apply):
    apply("slack"), Destination.objects.update(text="full")

    assert (apply("slack"), limits()) == ([], ("full", False))
    assert apply("slack", text="Masked", conversation_questions=True) == [
        "changed destination d: text, conversation_questions"
    ]
    assert limits() == ("masked", True)


def test_a_file_can_change_a_default_but_not_undo_the_console(apply):
    apply("slack"), Destination.objects.update(text="none")
    with pytest.raises(Conflict, match=r"destination d \(text\)"):
        apply("slack", text="full")

    Destination.objects.update(text="masked")
    assert apply("slack", text="none") == ["changed destination d: text"]


@pytest.mark.parametrize(
    ("kind", "keys", "cause"),
    [
        ("webhook", {"text": "masked"}, "type webhook takes no text. .* payload always has the full text"),
        ("webhook", {"text": "full"}, "type webhook takes no text"),
        ("webhook", {"conversation_questions": False}, "It is for chat"),
        ("email", {"conversation_questions": False}, "so does mail unless its text is none"),
        ("slack", {"text": "hidden"}, "d > text: Input should be 'full', 'masked' or 'none'"),
        ("slack", {"text": None}, "d > text: Input should be"),
    ],
)
def test_a_limit_that_would_not_hold_is_refused(apply, kind, keys, cause):
    with pytest.raises(Refusal, match=cause):
        apply(kind, **keys)


@pytest.mark.parametrize(
    ("old", "keys", "new", "text"),
    [
        ("email", {}, "slack", "masked"),
        ("email", {"text": "none"}, "slack", "none"),
        ("webhook", {}, "slack", "masked"),
        ("slack", {"conversation_questions": True}, "email", "masked"),
        ("slack", {"text": "none", "conversation_questions": True}, "webhook", ""),
    ],
)
def test_a_change_of_type_takes_the_stricter_text(apply, old, keys, new, text):
    apply(old, **keys), apply(new)

    assert limits() == (text, False)
    assert apply(new) == []


def test_asking_for_questions_and_no_text_is_warned_of(apply):
    warnings = []
    apply("slack", warn=warnings.append, text="none", conversation_questions=True)

    assert ["only counts and a link" in warning for warning in warnings] == [True]


@pytest.mark.parametrize(("kind", "text"), [("email", "full"), ("slack", "masked")])
def test_the_console_gives_a_new_destination_its_types_default(save, kind, text):
    save(ADD, **KINDS[kind])

    assert limits() == (text, False)


def test_the_console_saves_keeps_and_drops_the_limits(save, signed_in, administrator):
    save(ADD, **KINDS["slack"], text="full", conversation_questions="on")
    save(path := console_path(Destination.objects.get()), name="renamed")
    assert limits() == ("full", True)

    save(path, text="none", conversation_questions=[])
    assert limits() == ("none", False)

    signed_in(administrator).post(path, KINDS["webhook"] | {"text": "none", "conversation_questions": "on"})
    assert (Destination.objects.get().type, limits()) == ("webhook", ("", False))


def test_a_teams_mail_has_a_text_too(save, hr, owner, mailbox):
    save(console_path(team_mailbox(hr)), text="none")

    assert limits() == ("none", False)


def test_an_upgrade_leaves_mail_and_chat_their_full_text(tmp_path):
    with Site(tmp_path, on_postgres=False) as site:
        old = Path(__file__).parents[1] / "releases/0.8.0.sqlite3.gz"
        site.write("data/kebivo.sqlite3", gzip.decompress(old.read_bytes()))
        site.env["KEBIVO_SECRET_KEY"] = KEY
        with closing(sqlite3.connect(site.data / "kebivo.sqlite3")) as database:
            database.execute("UPDATE core_destination SET type = 'slack', name = 'd' WHERE name = 'hook'")
            database.commit()

            site.run("migrate", "core", "--skip-checks")

            stored = set(database.execute("SELECT type, text, conversation_questions FROM core_destination"))
    assert stored - {("email", "full", 0)} == {("slack", "full", 0)}
