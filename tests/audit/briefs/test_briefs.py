import lxml.html
import pyromark
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from audit.briefs.links import brief_path
from audit.fixes.gap_work import store_work
from feedback.gaps.models import Cause, GapGroup
from kebivo.core.links import console_path
from kebivo.site.erasure import erase
from knowledge.index import Index
from knowledge.search.chunking import cut_notes

TURNS = [{"role": "user", "text": "Well?"}, {"role": "human_agent", "text": "Up to ten days."}]


def test_it_says_what_to_write_and_where(gap, brief, settings):
    gap(turns=TURNS)
    text = brief(group := gap(correction="It is 8 days.", source_reference="a memo"))
    for expected in (
        "# Brief: Can I carry over sick leave?\n\n## Write: Leave\n",
        "(<https://git.example.com/edit/leave.md>)",
        "### Under “Leave › Carry-over”",
        f"- Can I carry over sick leave? ([asked 2 times](<{settings.BASE_URL}{console_path(group)}>))",
        "> Contractors may not carry over 5 days. Ask in \\[…\\].",
        "?line=5#place",
        "**Unverified.** Submitted as a correction (said to come from a memo):\n\n> It is 8 days.",
        "**Unverified.** A person who took over the conversation said:\n\n> Up to ten days.",
    ):
        assert expected in text
    assert "Draft" not in text


def test_a_passage_is_quoted_once_for_all_kinds_of_work_and_a_verdict_is_hedged(gap, brief):
    text = brief(gap(), gap("May contractors carry over?", cause=Cause.MISSED))
    assert text.count("Contractors may not carry over") == 1
    assert "**Write.** No note seems to cover this." in text
    assert "**The agent missed it.** A note seems to" in text


def test_it_quotes_the_passages_around_the_closest_and_says_where_it_stops(gap, brief, notes):
    paragraphs = [f"Rule {n} {'holds ' * 70}." for n in range(9)]
    Index(notes.write({"leave.md": "\n\n".join(["# Leave", *paragraphs])}).row, will_save=True).save()
    cut_notes(None)
    text = brief(gap())
    assert [paragraph in text for paragraph in paragraphs] == [True] * 4 + [False] * 5
    assert "It says more under this heading." in text


@pytest.mark.parametrize(
    "typed",
    [
        "![a](https://example.com/a.png) <script>x</script> **b** ~~c~~ `d` &amp; {{ e }} $f$ \\",
        "# a\n\n- b\n===\n1. c|d",
    ],
)
def test_what_people_typed_stays_text(gap, brief, typed):
    text = brief(gap(typed, correction=typed, source_reference=typed))
    options = pyromark.Options.ENABLE_STRIKETHROUGH | pyromark.Options.ENABLE_MATH | pyromark.Options.ENABLE_TABLES
    page = lxml.html.fromstring(pyromark.html(text, options=options))
    assert " ".join(page.text_content().split()).count(" ".join(typed.split())) == 4
    assert {each.tag for each in page.iter()} == {
        "div",
        "h1",
        "h2",
        "h3",
        "h4",
        "p",
        "ul",
        "li",
        "a",
        "blockquote",
        "strong",
    }


def test_it_quotes_only_what_its_reader_may_see(gap, brief, it, outsider, administrator, signed_in):
    own, theirs = gap("How do I get the VPN?", "it/vpn.md"), gap("What is our secret?")
    theirs.set_teams([it.pk])
    text = brief(own, theirs)
    assert "belongs to the team “it”" in text
    assert "are left out" in text
    assert not [word for word in ("secret", "vpn.md", "software") if word in text.lower()]
    assert "software centre" in brief(own, by=administrator)
    assert signed_in(outsider).get(brief_path([own.pk])).status_code == 404


@pytest.mark.parametrize("query", ["", "gap=", "gap=7", "gap=%00", "gap={}&more=many"])
def test_a_broken_link_is_not_found(gap, owner, signed_in, query):
    assert signed_in(owner).get(f"/admin/brief/?{query.format(gap().pk)}").status_code == 404


def test_it_follows_merges_changes_and_erasure(gap, brief, notes, owner, signed_in):
    first, second = gap(), gap("Does sick leave roll over?", correction="Ann says so.", user_reference="ann")
    signed_in(owner).post(console_path(first), {"do": f"merge?gap={second.pk}"})
    merged = GapGroup.objects.get(merged_into__isnull=False)
    assert brief(merged) == brief(first, second)
    assert all(words in brief(merged) for words in ("roll over", "carry over sick", "Ann says so."))
    erase(user="ann")
    Index(notes.write({"leave.md": "# Leave\n\nAll new."}).row, will_save=True).save()
    assert not [words for words in ("roll over", "Ann", "Contractors") if words in brief(merged)]
    assert "The note has just changed" in brief(merged)


def test_a_row_has_one_brief_in_as_many_queries_as_a_gap(gap, owner, signed_in):
    gaps, client, queries = [gap(f"Question {n}?", correction="So.") for n in range(6)], signed_in(owner), []
    for some in (gaps, gaps[:2], gaps):
        with CaptureQueriesContext(connection) as made:
            page = client.get(brief_path([each.pk for each in some], of=60))
        queries.append(len(made))
    assert queries[1] == queries[2]
    text = page.context["markdown"]
    assert (text.count("Contractors may not"), text.count("asked 1 time")) == (1, 6)
    assert "leaves out 54 others" in text


def test_a_notes_page_lists_the_open_gaps_that_its_reader_may_see(gap, notes, it, owner, signed_in):
    own, theirs, done = gap(cause=Cause.STALE), gap("What is our secret?"), gap("Is it done?")
    theirs.set_teams([it.pk])
    client = signed_in(owner)
    assert brief_path([done.pk]) in client.get(console_path(done)).text
    client.post(console_path(done), {"do": "dismiss"})
    page = lxml.html.fromstring(client.get(console_path(notes.row.notes.get(path="leave.md"))).content)
    links = page.xpath("//section[h2='Open gaps']//a/@href")
    assert links == [console_path(own), "?line=5#place", brief_path([own.pk])]


def test_write_next_leads_to_a_brief_from_the_workers_own_verdict(notes, report, owner, signed_in):
    report("May contractors carry over days of leave?")
    store_work()
    client = signed_in(owner)
    [path] = lxml.html.fromstring(client.get("/admin/").content).xpath("//a[starts-with(@href, '/admin/brief/')]/@href")
    assert "> Contractors may not carry over 5 days." in client.get(path).context["markdown"]
