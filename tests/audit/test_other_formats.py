"""The checks and pages on notes that aren't Markdown files."""

from io import StringIO

import pytest
from django.core.management import call_command

from audit.checks.behaviour import files
from audit.checks.behaviour.assertions import failures
from audit.context import Audit
from audit.fixes.recording import record_fix
from audit.running import run_audit
from kebivo.core.links import console_path
from kebivo.core.models import Agent
from knowledge import index
from knowledge.copies import reports_folder
from knowledge.models import ProjectLink
from knowledge.search.chunking import cut_notes
from knowledge.syncing import sync_source
from tests.support.audits import FRESH, NOW, Handbook, message
from tests.support.confluence import StandIn, link
from tests.support.documents import word_file

CARRY = "<h2>Carrying over</h2><p>Employees may carry over {} days of annual leave.</p>"


@pytest.fixture
def wiki(web_server, remote_base, tmp_path, hr, project):
    site = StandIn(web_server)
    site.benefits = site.add("Benefits", "<p>What we offer.</p>")
    site.leave = site.add("Annual leave", CARRY.format(5) + f"<p>{link('Sabbaticals')}</p>", parent=site.benefits)
    site.add("Laptops", "<p>Order one from the service desk.</p>")
    site.kb = Handbook(tmp_path / "unused", remote_base("confluence", site.url, token=site.token, **site.settings))
    site.kb.set(team=hr)
    ProjectLink.objects.create(project=project, knowledge_base=site.kb.row)
    return site


def test_only_markdown_needs_front_matter_and_the_rest_is_counted_when_unread(handbook):
    handbook.write({"pay.docx": word_file("Pay", "<p>Monthly.</p>"), "desk.TXT": "Ask at the desk."})
    assert handbook.audit().lines[0]["text"].startswith("Notes: nothing wrong; 2 notes checked")

    handbook.write({"leave.md": "# Leave\n"})
    assert "1 note checked; 2 documents in other formats left unread" in handbook.audit().lines[0]["text"]
    flags = handbook.set(formats=["md", "docx", "txt"]).audit().flags
    assert [(flag.code, flag.path) for flag in flags] == [("front_matter_missing", "leave.md")]


def test_formats_that_leave_no_note_are_named_as_the_cause(handbook):
    line = handbook.write({"leave.md": "# Leave\n"}).set(formats=["pdf"]).audit().lines[0]
    assert (line["light"], line["text"]) == ("amber", "Notes: `formats` leaves out all of its 1 document")


def test_a_conflict_names_headings_and_no_line_of_a_converted_file(model, handbook, owner, signed_in):
    saved = {"leave.docx": word_file("Annual leave", CARRY.format(5)), "leave.html": "<h1>Annual leave</h1>"}
    handbook.write(saved | {"leave.html": saved["leave.html"] + CARRY.format(10)})

    [flag] = handbook.audit().flags

    assert (flag.code, flag.place) == ("conflicting_notes", "under “Carrying over”")
    assert "but leave.html (under “Carrying over”) says" in flag.message
    page = signed_in(owner).get(console_path(handbook.row.findings.get())).text
    assert "leave.docx</a>, under “Carrying over”</h3>" in page
    assert ", line " not in page


def test_a_converted_note_is_shown_as_its_words(handbook, owner, signed_in):
    handbook.write({"pay.html": "<h1 id='pay'>Pay</h1><p>Up to $5 [net] &lt;b&gt;.</p>"}).audit()
    page = signed_in(owner).get(console_path(handbook.row.notes.get())).text
    assert "<p>Up to $5 [net] &lt;b&gt;.</p>" in page
    assert "The details at its top" not in page


def test_a_stored_text_is_not_converted_again_for_its_findings(handbook, monkeypatch):
    handbook.write({"leave.html": "<h1>Leave</h1><p><a href='gone.html'>More</a></p>"})
    monkeypatch.setattr(index, "read_text", lambda source, path: pytest.fail(f"{path} was converted again"))
    assert [flag.place for flag in handbook.audit().flags] == ["under “Leave”"]


def test_a_finding_leads_to_the_original_and_its_editor(wiki, owner, signed_in):
    [flag] = wiki.kb.audit().flags

    note = wiki.kb.row.notes.get(title="Annual leave")
    assert (flag.path, flag.place) == (note.path, "under “Carrying over”")
    assert flag.address.startswith(note.address)
    assert wiki.leave.id in note.edit_address
    for item in (wiki.kb.row.findings.get(), note):
        page = signed_in(owner).get(console_path(item)).text
        assert f'href="{note.address}' in page
        assert f'href="{note.edit_address}"' in page
    assert f"]({note.address}" in (reports_folder(wiki.kb.row) / "_audit/reports/2026-06-02/notes.md").read_text()
    call_command("audit_kb", f"--now={NOW}", stdout=(output := StringIO()))
    assert f"[under “Carrying over”, {note.address}" in output.getvalue()


def test_where_to_fix_it_leads_to_the_page_for_its_owner_alone(wiki, report, owner, signed_in, it):
    sync_source(wiki.kb.row)
    cut_notes(None)
    gap, note = report("How many days of annual leave may I carry over?"), wiki.kb.row.notes.get(title="Annual leave")

    page = signed_in(owner).get(console_path(gap)).text
    assert "under “Carrying over”" in page
    assert f'href="{note.edit_address}"' in page
    fix = record_fix(gap, by=owner, note=note.address, must_contain=[], agent=None, is_nightly=False)
    assert fix.note_path == note.path

    sync_source(wiki.kb.set(owners={"Benefits": it.pk}).row)
    assert set(wiki.kb.row.notes.filter(team=it).values_list("title", flat=True)) == {"Benefits", "Annual leave"}
    assert note.address not in signed_in(owner).get(console_path(gap)).text


def test_pages_are_cited_by_title_or_address(wiki):
    sync_source(wiki.kb.row)
    Agent.objects.create(name="sales", reads=["Benefits"])
    address = dict(wiki.kb.row.notes.values_list("title", "address"))
    sound = ["See [[Annual leave]].", "See Benefits.md.", f"See {address['Annual leave']}.", f"See {wiki.url}/x/1."]
    assert wiki.kb.log(*map(message, sound)).audit("drift").flags == []

    wiki.kb.log(message("See [[Sabbaticals]]."), message(f"See {address['Laptops']} for that."))
    assert sorted(flag.message for flag in wiki.kb.audit("drift").flags) == [
        "The reply cites Laptops.html, which exists, but outside the folders that this agent reads.",
        "The reply cites Sabbaticals, which doesn't exist.",
    ]


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        ("See `Benefits/Sabbatical.html`.", "which doesn't exist"),
        ("See [this](Perks/Sabbatical.html).", "which doesn't exist"),
        ("Source: Laptops.html", "but outside the folders"),
        ("It is at {Laptops}?atlOrigin=eyJpIjoi#Ordering, I think.", "but outside the folders"),
        ("See [our prices](/shop/prices.html).", None),
        ("See Benefits/Annual leave.html.", None),
    ],
)
def test_a_cited_page_is_judged_as_a_markdown_note_is(wiki, reply, fault):
    sync_source(wiki.kb.row)
    Agent.objects.create(name="sales", reads=["Benefits"])
    addresses = dict(wiki.kb.row.notes.values_list("title", "address"))
    flags = wiki.kb.log(message(reply.format_map(addresses))).audit("drift").flags
    assert [fault in flag.message for flag in flags] == ([True] if fault else [])


def test_a_pages_address_meets_must_cite(wiki):
    sync_source(wiki.kb.row)
    paths = Audit(knowledge_base=wiki.kb.row, now=NOW, is_dry=True).paths
    test = files.Test(agent="sales", question="How much?", must_cite=["Benefits/Annual leave.html"])
    replies = [f"More is at {wiki.kb.row.notes.get(title=title).address}." for title in ("Annual leave", "Laptops")]
    assert [len(list(failures(test, reply, paths.notes_named))) for reply in replies] == [0, 1]


def test_a_cited_document_is_looked_for_only_among_its_like(handbook):
    cited = [message(text) for text in ("See pay.docx.", "See bonus.docx.", "See invoice.pdf.", "I can't find x.docx.")]
    handbook.write({"pay.docx": word_file("Pay", "<p>Monthly.</p>")}).log(*cited)
    assert [flag.target for flag in handbook.audit("drift", is_dry=True).flags] == ["bonus.docx"]

    assert handbook.write({"leave.md": f"{FRESH}# Leave\n"}).codes("drift") == []


def test_no_line_is_green_on_notes_that_could_not_be_synced(wiki):
    wiki.leave.edit(CARRY.format(5))
    wiki.kb.audit("notes,writes")
    wiki.add("Sabbaticals", "<p>After five years.</p>")
    wiki.kb.log(message("See [[Sabbaticals]]."))
    wiki.is_expired = True

    outcome = run_audit(Audit(knowledge_base=wiki.kb.row, now=NOW, is_dry=False), ["notes", "drift", "writes"])

    lights = {line["check"]: line["light"] for line in outcome.lines}
    assert (outcome.flags, lights["notes"], lights["drift"], lights["writes"]) == ([], "amber", "amber", "amber")
    wiki.is_expired = False
    assert [line["light"] for line in wiki.kb.audit("writes").lines if line["check"] == "writes"] == ["green"]
