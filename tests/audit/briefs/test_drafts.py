"""A draft has the notes' own sentences and blanks, whatever the judge replies."""

from datetime import timedelta

import pytest
from django.utils import timezone

from audit.briefs.drafting import UNBACKED, Outline, lines_of
from audit.briefs.drafts import make_drafts, unattended_drafts
from audit.briefs.links import brief_path
from audit.models import Draft
from audit.retention import drop_old_text
from feedback.gaps.models import Cause
from kebivo.site.erasure import erase

RULE = "Contractors may not carry over 5 days."
MATERIAL = {
    "question": "Can I carry over Sick leave?",
    "passages": [
        {"note": "Leave", "text": RULE},
        {"note": "Travel", "text": "Never book:\nA taxi.\nFirst class seats."},
    ],
}


def line(quote="", missing="nothing", about=""):
    return {"quote": quote, "missing": missing, "about": about}


@pytest.mark.parametrize(
    ("proposed", "kept"),
    [
        ([line("carry over 5 days")], [(RULE, 0)]),
        ([line("first class seats")], [("Never book:", 1), ("First class seats.", 1)]),
        ([line("Contractors may not carry over 15 days.")], [(UNBACKED, None)]),
        ([line("Contractors may carry over 5 days.")], [(UNBACKED, None)]),
        ([line(f"{RULE} Ask Maria by 1 March.")], [(UNBACKED, None)]),
        ([line("Can I carry over sick leave")], [(UNBACKED, None)]),
        ([line(missing="amount", about="sick  leave")], [("the number or amount, for “Sick leave”", None)]),
        ([line(missing="date", about="it is 1 March")], [("the date or deadline", None)]),
        ([line()], [("the answer", None)]),
        ([], [("the answer", None)]),
    ],
)
def test_no_word_of_the_judges_own_is_kept(proposed, kept):
    assert lines_of(Outline(lines=proposed), MATERIAL) == kept


def outline(asked):
    return {"lines": [line("carry over 5 days"), line("Staff get 12 days."), line("", "yes_or_no", "sick leave")]}


def test_the_worker_makes_it_once(gap, brief, judge_server):
    judge, group = judge_server(outline, uses="notes"), gap(cause=Cause.STALE, correction="It is 8 days.")
    assert "The draft isn't ready yet." in brief(group)
    assert unattended_drafts()
    assert not judge.asked
    make_drafts()
    draft = brief(group).partition("#### Draft")[2]
    assert f"\n{RULE}" in draft
    assert f"**\\[BLANK: {UNBACKED}\\]**\n\n**\\[BLANK: yes or no, for “sick leave”\\]**" in draft
    assert "Quoted from Leave › Carry-over. The note is in doubt" in draft
    assert "12" not in draft
    assert not unattended_drafts()
    assert ["8 days" in asked.text for asked in judge.asked] == [False]


@pytest.mark.parametrize(("uses", "sent"), [("rubrics", 0), ("notes", 1), ("all", 2)])
def test_only_what_ops_allow_is_sent(gap, brief, judge_server, uses, sent):
    judge = judge_server(uses=uses)
    text = brief(gap(), gap("Found in a chat?", source="found", origin="declined"))
    make_drafts()
    assert len(judge.asked) == sent
    assert any("Found in a chat" in asked.text for asked in judge.asked) == (uses == "all")
    assert ("may not be sent conversations" in text) == (uses == "notes")


def test_what_waits_is_not_sent_once_ops_forbid_it(gap, brief, judge_server, settings):
    judge = judge_server()
    brief(gap(source="found", origin="declined"))
    settings.LLM_USES = "notes"
    make_drafts()
    assert not judge.asked
    assert not unattended_drafts()


def test_one_readers_draft_is_not_anothers(gap, brief, judge_server, administrator):
    judge, group = judge_server(lambda asked: {"lines": [line("the software centre")]}), gap(path="it/vpn.md")
    brief(group, by=administrator)
    make_drafts()
    assert "software centre" in brief(group, by=administrator).partition("#### Draft")[2]
    assert "software" not in brief(group)
    make_drafts()
    assert "software" not in brief(group) + judge.asked[-1].text


@pytest.mark.parametrize(("tokens", "said"), [(0, "The judge"), (10, "Too little is left of the judge's budget")])
def test_a_failure_is_said_and_can_be_tried_again(gap, brief, judge_server, settings, owner, signed_in, tokens, said):
    judge, group = judge_server(lambda asked: "Staff get 12 days."), gap()
    settings.LLM_DAILY_TOKENS = tokens
    brief(group)
    make_drafts()
    assert f"No draft was made. {said}" in brief(group)
    assert "BLANK" not in brief(group)
    judge.script, settings.LLM_DAILY_TOKENS = outline, 0
    assert "Try again" in signed_in(owner).get(brief_path([group.pk])).text
    assert signed_in(owner).post(brief_path([group.pk])).status_code == 302
    make_drafts()
    assert "BLANK" in brief(group)


def test_a_read_only_person_spends_no_tokens(gap, brief, judge_server, owner):
    judge_server()
    owner.is_read_only = True
    owner.save()
    assert "Draft" not in brief(gap())
    assert not Draft.objects.exists()


def test_erasure_and_age_take_drafts(gap, brief, judge_server):
    judge_server()
    brief(gap(user_reference="ann"), kept := gap("Is there a pension?"))
    erase(user="ann")
    drop_old_text()
    assert Draft.objects.get().group == kept
    Draft.objects.update(asked_at=timezone.now() - timedelta(days=8))
    drop_old_text()
    assert not Draft.objects.exists()
