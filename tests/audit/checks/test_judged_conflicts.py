"""Conflicts in different words: what the judge's verdicts become, and how long they stand."""

from datetime import timedelta

import pytest

from audit.models import CheckState, Finding, JudgedPair
from audit.reporting.digest_notice import post_digest
from audit.reporting.mail import tell_teams
from audit.triage import mark_noise
from kebivo.core.links import console_path
from kebivo.core.models import Destination
from tests.support.audits import FRESH, NOW
from tests.support.conflicts import BANNED, INVITED, LAPTOPS, finding, times_asked
from tests.support.mail import read_by, send_waiting

pytestmark = pytest.mark.usefixtures("model")
WELCOME = "hr/welcome.md"


def conflicts(handbook, **options):
    return [flag for flag in handbook.audit(**options).flags if flag.code == "conflicting_notes"]


def quotes(flag):
    return [(quote["path"], quote["line"], quote["text"]) for quote in flag.details["quotes"]]


@pytest.fixture
def judge(judge_server):
    return judge_server(finding(("may not be used for", "bring your own computer")), uses="notes")


def test_a_verdict_becomes_two_whole_sentences_on_their_lines(handbook, judge):
    [flag] = conflicts(handbook.write(LAPTOPS))

    assert quotes(flag) == [(WELCOME, 11, INVITED), ("it/devices.md", 9, BANNED)]
    assert (flag.path, flag.line, flag.target, flag.details["tier"]) == (WELCOME, 11, "it/devices.md", "judge")
    assert flag.message == f"This says “{INVITED}” but it/devices.md:9 says “{BANNED}”"


def test_nothing_is_sent_until_ops_allow_it_and_the_line_claims_no_more(handbook, judge_server, settings):
    judge = judge_server(uses="rubrics")
    line = handbook.write(LAPTOPS).audit().lines[0]
    assert (judge.asked, line["light"]) == ([], "green")
    assert "only plain conflicts" in line["text"]

    settings.LLM_USES = "all"

    assert handbook.audit().lines[0] == line | {"text": "Notes: nothing wrong; 3 notes checked"}
    assert len(judge.asked) == 1


@pytest.mark.parametrize("says", [{BANNED: "Personal laptops may be used"}, {INVITED: BANNED}, {INVITED: ""}])
def test_a_quote_that_is_not_in_its_own_note_drops_the_verdict(handbook, judge_server, says):
    judge_server(finding((BANNED, INVITED), says=says))

    outcome = handbook.write(LAPTOPS).audit()

    assert outcome.flags == []
    assert outcome.lines[0]["light"] == "amber"
    assert "1 verdict dropped for a false quote" in outcome.lines[0]["text"]


def test_a_note_does_not_conflict_with_itself_or_with_a_passage_that_was_not_shown(handbook, judge_server):
    own = finding(("door code", "lend you"))
    unknown = {"about": "", "first": 1, "first_quote": "a dock", "second": 99, "second_quote": BANNED}
    judge_server(lambda asked: {"conflicts": [*own(asked)["conflicts"], unknown]})

    assert conflicts(handbook.write(LAPTOPS)) == []


@pytest.mark.parametrize(
    ("text", "quote", "expected"),
    [
        (
            "| Device | Customer work |\n|-|-|\n| Desk | Yes |\n| Own laptop | No |",
            "work: No",
            (11, "Device: Own laptop; Customer work: No"),
        ),
        (
            "Never use these for customer work:\n\n- Personal laptops\n- Toys",
            "work: Personal",
            (8, "Never use these for customer work: Personal laptops"),
        ),
        (
            "Hello.\nNo *personal* laptops\nfor [customer](https://a.example) work.",
            "for customer work",
            (9, "No personal laptops for customer work."),
        ),
        (
            "Own laptop\n: Never for customer work.",
            "Own laptop : Never for customer work",
            (9, "Never for customer work."),
        ),
        (
            "No own laptops for work, ask dana.reyes@gmail.com.",
            "own laptops",
            (8, "No own laptops for work, ask d•••.•••••@gmail.com."),
        ),
    ],
)
def test_rows_lists_and_wrapped_lines_are_quoted_and_stand_until_mended(handbook, judge_server, text, quote, expected):
    def script(asked):
        ids = {each["note"]: each["id"] for each in asked.data["passages"]}
        said = {"first": ids[WELCOME], "first_quote": INVITED, "second": ids["it/a.md"], "second_quote": quote}
        return {"conflicts": [{"about": "", **said}]}

    judge = judge_server(script)
    [flag] = conflicts(handbook.write({WELCOME: LAPTOPS[WELCOME], "it/a.md": f"{FRESH}# Laptops\n\n{text}"}))
    assert quotes(flag)[1][1:] == expected

    judge.script = lambda asked: None
    [flag] = conflicts(handbook.write({"it/a.md": f"{FRESH}# Laptops\n\nSome news.\n\n{text}"}))
    assert quotes(flag)[1][1] == expected[0] + 2
    handbook.write({"it/a.md": f"{FRESH}# Laptops\n\nUse any laptop."}).audit()
    assert Finding.objects.get().status == "fixed"


@pytest.mark.parametrize("trouble", ["down", "off", "changed its mind", "another model"])
def test_a_finding_stands_with_its_sentences_whatever_the_judge_does(handbook, judge, settings, trouble):
    handbook.write(LAPTOPS).audit()
    judge.script = lambda asked: (401, {}) if trouble == "down" else None
    settings.LLM_USES = "rubrics" if trouble == "off" else "notes"
    settings.LLM_MODEL = "other" if trouble == "another model" else settings.LLM_MODEL

    [flag] = conflicts(handbook.write({WELCOME: LAPTOPS[WELCOME].replace("# Welcome", "# Hello\n\nNew words.")}))
    assert (flag.line, flag.is_new, Finding.objects.get().status) == (13, False, "open")

    assert conflicts(handbook.write({"it/devices.md": LAPTOPS["it/devices.md"].replace("may not", "may")})) == []
    assert Finding.objects.get().status == ("unchecked" if trouble == "off" else "fixed")


def test_an_undone_edit_brings_the_finding_back_and_a_moved_note_keeps_its_conflict(handbook, judge):
    handbook.write(LAPTOPS).audit()
    handbook.write({WELCOME: LAPTOPS[WELCOME].replace(INVITED, "We lend you a laptop.")}).audit()
    asked = len(judge.asked)

    handbook.write(LAPTOPS).audit()
    assert (Finding.objects.get().status, Finding.objects.get().has_come_back) == ("open", True)

    (handbook.folder / WELCOME).rename(handbook.folder / "start.md")
    [flag] = conflicts(handbook)
    assert {flag.path, flag.target} == {"start.md", "it/devices.md"}
    assert len(judge.asked) == asked


def test_one_disagreement_is_one_finding_and_keeps_its_mark(handbook, judge_server, owner):
    notes = {
        "a.md": FRESH + "# Refunds\n\nThe refund window is 30 days. Refunds stop after a month.",
        "b.md": FRESH + "# Answers\n\nThe refund window is 90 days.",
    }
    handbook.write(notes).audit()
    mark_noise(Finding.objects.get(), by=owner)

    judge_server(finding(("is 30 days", "window is 90"), ("after a month", "90 days")))

    assert conflicts(handbook) == []
    assert (Finding.objects.get().is_noise, Finding.objects.get().details["tier"]) == (True, "local")


def test_a_later_conflict_with_one_of_its_sentences_does_not_close_it(handbook, judge_server):
    judge_server(finding(("after a month", "90 days")))
    refunds = FRESH + "# Refunds\n\nRefunds stop after a month."
    handbook.write({"a.md": refunds, "b.md": FRESH + "# Answers\n\nThe refund window is 90 days."}).audit()
    first = Finding.objects.get()

    handbook.write({"a.md": f"{refunds} The refund window is 30 days."}).audit()

    assert Finding.objects.get(pk=first.pk).status == "open"


def test_another_wrong_figure_stays_in_its_finding(handbook, judge_server):
    judge_server(finding(("Send receipts", "lose the money")))
    rule = FRESH + "# Claims\n\nSend receipts within a fortnight."
    handbook.write({"a.md": rule, "b.md": FRESH + "# Tips\n\nClaim by day 40, or you lose the money."}).audit()

    handbook.write({"b.md": FRESH + "# Tips\n\nClaim by day 50, or you lose the money."}).audit()

    assert Finding.objects.get().status == "open"
    assert "day 50" in Finding.objects.get().message


def test_it_reaches_both_teams_who_see_two_sentences_and_no_more(
    handbook, judge, it, owner, outsider, signed_in, mailbox, web_server
):
    chat = web_server()
    handbook.row.digest_to.add(Destination.objects.create(name="chat", type="slack", url=chat.url))
    handbook.set(owners={"it": it.pk}).write(LAPTOPS).audit()
    tell_teams(NOW.date())
    post_digest(handbook.row, now=NOW, key="digest", may_repeat=False)
    send_waiting()

    for user in (owner, outsider):
        path = console_path(Finding.objects.get())
        page, mail = signed_in(user).get(path).text, read_by(mailbox, user.email)
        assert all(words in page for words in (BANNED, INVITED))
        assert all(words in mail for words in ("1 new finding", ".md disagree", path))
        assert not any(words in page + mail for words in ("door code", "salary"))
    [posted] = chat.requests
    assert b"1 conflict" in posted.body
    assert b"laptops" not in posted.body


def test_a_dry_run_finds_the_same_and_keeps_nothing(handbook, judge):
    assert len(conflicts(handbook.write(LAPTOPS), is_dry=True)) == 1
    assert not (JudgedPair.objects.exists())
    assert not (CheckState.objects.exists())

    handbook.audit()
    asked = times_asked(judge)

    assert len(conflicts(handbook, is_dry=True)) == 1
    assert times_asked(judge) == asked


def test_what_is_kept_of_a_deleted_note_goes_in_time(handbook, judge):
    handbook.write(LAPTOPS).audit()
    (handbook.folder / WELCOME).unlink()
    handbook.audit()
    assert (JudgedPair.objects.count(), Finding.objects.get().status) == (3, "unchecked")

    handbook.write({"new.md": FRESH}).audit(now=NOW + timedelta(days=90))

    assert JudgedPair.objects.count() == 1
    assert INVITED not in str(list(CheckState.objects.values()))


def test_a_changed_sentence_is_not_called_fixed_while_the_judge_is_off(handbook, judge_server, settings):
    judge_server(finding((BANNED, INVITED)))
    [_] = conflicts(handbook.write(LAPTOPS))

    settings.LLM_USES = "rubrics"
    handbook.write({WELCOME: f"{FRESH}# Welcome\n\nWork on whatever you brought."}).audit()

    assert Finding.objects.get().status == "unchecked"
