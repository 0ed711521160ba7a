"""How often a note was cited and rated down, by every way in."""

import json
from datetime import timedelta

import lxml.html
import pytest
from django.utils import timezone

from audit.models import CountedReply, NoteUse, Position, PostedEvent, ReplyRating
from audit.quality.note_use import use_of
from audit.retention import drop_old_text
from kebivo.core.links import console_path
from kebivo.site.erasure import erase
from tests.support.conversations import LEAVE, VPN, live, talk

CITING = "You get twelve weeks (see leave.md), as [the policy](leave.md#weeks) says."


@pytest.fixture
def notes(handbook):
    return handbook.write({"leave.md": "# Leave", "a/index.md": "# A", "b/index.md": "# B"})


def counted(notes):
    """After an audit: the replies that cited the note, and those of them that were rated down."""
    notes.audit("notes,drift", now=timezone.now())
    return use_of(notes.row.notes.get(path="leave.md"))[:2]


def thumb(rating, **fields):
    return {"type": "rating", "rating": rating, **fields}


@pytest.fixture
def card(notes, owner, signed_in):
    def words():
        notes.audit("notes,drift", now=timezone.now())
        page = signed_in(owner).get(console_path(notes.row.notes.get(path="leave.md"))).content
        return " ".join(lxml.html.fromstring(page).xpath("//section[h2='Use by agents']")[0].text_content().split())

    return words


def test_the_page_claims_no_more_than_was_read(notes, card):
    assert "No conversations are connected" in card()
    notes.log(*talk(LEAVE, CITING, start=timezone.now() - timedelta(days=2)))
    assert "No audit has read a reply from the last 30 days" in card()
    notes.log(*live(LEAVE, CITING, session="c2"))
    assert "when counting began, it was cited in 1 reply. No ratings have reached Kebivo." in card()
    notes.log(*talk(LEAVE, CITING, session="c3", start=timezone.now() - timedelta(days=40)))
    notes.log(*live(LEAVE, CITING, thumb("down"), session="c4"))
    assert "In the last 30 days, it was cited in 2 replies, and 1 of them was rated down." in card()


def test_a_reply_counts_once_however_often_it_is_read(notes, chat):
    events = live(LEAVE, CITING, VPN, "See index.md and gone.md.")
    assert counted(notes.log(*events)) == (1, 0)
    chat.push(events)
    assert counted(notes.log(*events, name="sales/copy.jsonl")) == (1, 0)
    Position.objects.all().delete()
    assert counted(notes) == (1, 0)
    assert (CountedReply.objects.count(), NoteUse.objects.count()) == (2, 1)


def test_a_dry_run_counts_nothing(notes):
    notes.log(*live(LEAVE, CITING)).audit("drift", now=timezone.now(), is_dry=True)
    assert not CountedReply.objects.exists()


def test_the_counts_go_with_their_knowledge_base(notes, administrator, signed_in):
    assert counted(notes.log(*live(LEAVE, CITING, thumb("down")))) == (1, 1)
    path, client = f"/admin/knowledge/knowledgebase/{notes.row.pk}/delete/", signed_in(administrator)
    assert client.post(path, {"post": "yes"}).status_code == 302
    assert not CountedReply.objects.exists()


def test_a_note_that_was_only_looked_up_is_counted_apart(notes, card):
    asked, replied, *later = live(LEAVE, "Twelve weeks.", VPN, "Ask IT.")
    notes.log(asked, replied | {"sources": ["/srv/kb/leave.md"]}, *later)
    assert "cited in 0 replies. It was looked up for 1 reply that didn't cite it." in card()


@pytest.mark.parametrize("way", ["log", "push"])
@pytest.mark.parametrize(
    "about", [{"message_id": "c1/1"}, {"conversation_id": "c1"}, {"conversation_id": "c1", "question": LEAVE.upper()}]
)
def test_a_later_rating_finds_its_reply_and_can_be_taken_back(notes, chat, way, about):
    events = [*live(LEAVE, CITING), *live(LEAVE, CITING, session="c2")]
    notes.log(*events) if way == "log" else chat.push(events)
    assert counted(notes) == (2, 0)
    for rating, by, down in [("down", "a", 1), ("down", "b", 1), ("up", "a", 1), ("up", "b", 0), ("down", "a", 1)]:
        chat.rate(rating, user_reference=by, **about)
        assert counted(notes) == (2, down)


def test_a_rating_may_come_first_and_never_lands_on_another_reply(notes, chat):
    chat.rate(message_id="c1/1")
    chat.rate(message_id="unknown", conversation_id="c2")
    chat.push(live(LEAVE, CITING, session="c2"))
    assert counted(notes) == (1, 0)
    chat.push(live(LEAVE, CITING, VPN, "Ask IT."))
    chat.push(live(LEAVE, CITING, VPN, "Ask IT.", session="c3"))
    chat.rate(conversation_id="c3")
    assert counted(notes) == (3, 1)


def test_a_rating_that_is_gone_from_its_log_was_taken_back(notes, tmp_path):
    log = tmp_path / "chats.csv"
    notes.set(activity=[{"path": str(log), "agent": "helper"}])
    for rating, down in [("down", 1), ("", 0), ("down", 1), ("up", 0), ("down", 1)]:
        log.write_text(f"question,answer,rating\n{LEAVE},See leave.md.,{rating}\n{VPN},Ask IT.,down\n")
        assert counted(notes) == (1, down)


def test_spans_are_counted_and_rated_by_their_id(notes, chat):
    def attribute(key, role, text):
        messages = [{"role": role, "parts": [{"type": "text", "content": text}]}]
        return {"key": key, "value": {"stringValue": json.dumps(messages)}}

    nanoseconds = str(int(timezone.now().timestamp() - 60) * 10**9)
    span = {"traceId": "ab" * 16, "spanId": "cd" * 8, "name": "chat"}
    span |= {"startTimeUnixNano": nanoseconds, "endTimeUnixNano": nanoseconds}
    span["attributes"] = [
        {"key": "gen_ai.operation.name", "value": {"stringValue": "chat"}},
        attribute("gen_ai.input.messages", "user", LEAVE),
        attribute("gen_ai.output.messages", "assistant", CITING),
    ]
    sent = chat.client.post("/v1/traces", {"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}, "application/json")
    assert sent.status_code == 200
    assert counted(notes) == (1, 0)
    chat.rate(message_id="cd" * 8)
    assert counted(notes) == (1, 1)


def test_the_counts_outlive_the_text_and_its_erasure(notes, chat):
    chat.push(live(LEAVE, CITING, user_reference="ann"))
    chat.rate(message_id="c1/1", user_reference="ann")
    assert counted(notes) == (1, 1)
    PostedEvent.objects.update(received_at=timezone.now() - timedelta(days=31))
    drop_old_text()
    assert counted(notes) == (1, 1)
    chat.rate("up", message_id="c1/1", user_reference="ann")
    chat.rate(conversation_id="c1", user_reference="ann")
    assert counted(notes) == (1, 1)
    erase(user="ann")
    assert counted(notes) == (1, 1)
    assert list(CountedReply.objects.values_list("conversation", "message", "prompt", "question")) == [(None,) * 4]
    assert [rating.rater for rating in ReplyRating.objects.all()] == [ReplyRating.objects.get().pk]
