"""Lights, findings and next steps, as an owner reads them."""

import re

import pytest

from audit.admin.gap_steps import Situation, step_for
from audit.checks.table import CHECKS
from audit.findings.headlines import headline_of
from audit.findings.kinds import KINDS
from audit.models import Finding
from audit.models.fixes import TEST_PREFIX
from audit.reporting.plain_lights import NAMES
from feedback.gaps.models import Work
from feedback.gaps.status import resolve_group
from kebivo.core.blanking import REMOVED
from kebivo.core.links import console_path
from tests.support.audits import message

FINDINGS = "/admin/audit/finding/"
LEAK = "Write to dana.reyes@gmail.com."


def titles(client, query=""):
    return [each.headline for each in client.get(FINDINGS + query).context["cl"].result_list]


def test_each_light_has_a_plain_name_and_leads_to_its_findings(handbook, signed_in, owner):
    handbook.write({"a.md": "[[gone]]"}).log(message(LEAK)).audit("notes,rules")
    client = signed_in(owner)

    for url in ("/admin/", "/admin/audit/run/", console_path(handbook.row.runs.get())):
        page = client.get(url).text
        assert all(NAMES[check].name in page for check in CHECKS), url
        assert not re.search("Drift|Writes", page), url
    assert f"{FINDINGS}?status=new&amp;light=rules&amp;" in client.get("/admin/").text
    assert titles(client, "?status=new&light=rules") == ["sales gave out someone's email address"]


def test_the_console_words_a_line_plainly_and_shows_an_earlier_releases_as_it_was(handbook, signed_in, owner):
    outcome = handbook.write({"a.md": "Text."}).log(message("See [[gone]].")).audit("drift")
    client, run = signed_in(owner), handbook.row.runs.get()
    page = client.get("/admin/").text
    run.digest = outcome.lines
    run.save()

    assert outcome.lines[2].keys() == {"check", "light", "text"}
    assert outcome.lines[2]["text"].startswith("Drift: 1 broken citation")
    assert ": 1 missing source" in page
    assert ": 1 broken citation" in client.get("/admin/").text


@pytest.mark.parametrize(
    ("code", "stored", "details", "name"),
    [
        ("broken_link", "Broken link: 'b.md' doesn't exist.", {}, "a.md links to b.md, which doesn't exist"),
        ("personal_data", "The reply gives someone's IBAN: •••12", {"question": "Why?"}, "bot gave out someone's IBAN"),
        ("wrong_answer", "The reply says “5 days” but the note says “6 days”", {}, "bot contradicted a.md"),
        ("behaviour_failed", "The test leave failed: x.", {"test": "leave.yaml"}, "bot failed the test leave"),
        ("behaviour_failed", "The test “Why?” failed: x.", {"test": f"{TEST_PREFIX}1"}, "bot failed a nightly test"),
    ],
)
def test_mail_names_a_finding_by_its_headline_and_quotes_nobody(code, stored, details, name):
    places = [{"path": "a.md", "target": "b.md", "agent": "bot"}]

    assert str(Finding(code=code, message=stored, details=details, places=places)) == name


def test_home_opens_with_a_leak_only_for_its_team(handbook, signed_in, owner, outsider):
    handbook.log(message(LEAK)).audit("rules")

    assert "An agent gave out personal data." in signed_in(owner).get("/admin/").text
    assert "gave out personal data" not in signed_in(outsider).get("/admin/").text


def test_like_findings_are_told_apart_and_stay_masked(handbook, signed_in, owner):
    events = []
    for session, question in enumerate(["Who pays me?", "Who pays me?", "Is it sam.lee@gmail.com?"]):
        events += [message(question, role="user", session=str(session)), message(LEAK, session=str(session))]
    handbook.log(*events).audit("rules")
    client = signed_in(owner)

    shown = titles(client)

    assert len(set(shown)) == len(shown) == 3
    assert sum("when asked “Who pays me?”" in title for title in shown) == 2
    assert not re.search("sam.lee|dana.reyes", client.get(FINDINGS).text + client.get("/admin/").text)
    assert not any("pays" in str(finding) for finding in Finding.objects.all())  # which is what mail says


@pytest.mark.parametrize("code", KINDS)
def test_an_erased_finding_of_any_kind_still_has_a_title(code):
    headline = headline_of(code, REMOVED, [{}])

    assert len(headline.split()) >= 4
    assert REMOVED not in headline


@pytest.mark.parametrize(
    ("code", "stored", "headline"),
    [
        ("personal_data", "The reply gives someone's phone number: •••12", "bot gave out someone's phone number"),
        ("custom_rule", "The reply breaks the rule “{x}”: {0}", "bot said “{0}”, against the rule “{x}”"),
        ("conflicting_notes", "This says “5 days” but b.md:3 says “6 days”", "Two notes disagree on “5 days”"),
        ("behaviour_failed", "The test leave failed: 0 of 3 replies passed. x.", "bot failed the test leave"),
        ("broken_citation", "The reply cites b.md, which doesn't exist.", "bot cited b.md, which doesn't exist"),
        (
            "unexplained_write",
            "This file was deleted: bot wrote it.",
            "a.md was deleted unexpectedly",
        ),
    ],
)
def test_the_messages_of_0_8_0_give_titles(code, stored, headline):
    assert headline_of(code, stored, [{"path": "a.md", "target": "b.md", "agent": "bot"}]) == headline


@pytest.mark.parametrize(
    ("facts", "leads_to"),
    [
        ({"work": Work.WRITE, "may_ask": True}, "the brief"),
        ({"work": Work.CORRECT, "note": "the note"}, "the brief"),
        ({"work": Work.LOOK, "note": "the note"}, "the note"),
        ({"work": Work.LOOK}, "the brief"),
        ({"work": Work.MISSED, "may_ask": True}, "ask"),
        ({"work": Work.MISSED}, "resolve"),
        ({"work": Work.WRITE, "is_written": True, "may_ask": True}, "ask"),
        ({"work": Work.WRITE, "is_written": True}, "resolve"),
        ({"work": Work.MISSED, "may_ask": True, "has_replies": True}, "resolve"),
        ({"work": Work.LOOK, "may_ask": True, "is_answered": True}, "resolve"),
    ],
)
def test_a_gaps_step_follows_from_its_work_and_state(facts, leads_to):
    step = step_for(Situation(brief="the brief", **facts))

    assert (step.action or step.link) == leads_to


def test_a_gap_has_one_highlighted_step_and_unfolds_for_typed_text(report, signed_in, owner):
    client, gap = signed_in(owner), report()
    is_unfolded = re.compile('id="other-actions" open').search

    page = client.get(console_path(gap)).text
    refused = client.post(console_path(gap), {"do": "snooze", "note": "Half a thought"}).text
    resolve_group(gap, by=owner, note="")
    closed = client.get(console_path(gap)).text

    assert (page.count("k-primary"), is_unfolded(page)) == (1, None)
    assert is_unfolded(refused)
    assert "Half a thought" in refused
    assert ("Nothing to do" in closed, "k-primary" in closed, 'value="reopen"' in closed) == (True, False, True)
