"""A note's page shows what the note says, and does nothing that the note asks."""

import lxml.html
import pytest

from kebivo.core.links import console_path
from knowledge.formats.markdown.dialects import as_quoted
from knowledge.index import Index
from knowledge.note_pages import place_path
from knowledge.rendering import parts
from knowledge.rendering.html import TAGS, render
from knowledge.rendering.parts import markdown_of, part_of


def rendered(text, *, line=0):
    html = render(markdown_of(part_of(text, line=line), line=line), address_of=lambda to: to, has_templates=True)
    return lxml.html.fromstring(html)


def words(element):
    return " ".join(element.text_content().split())


@pytest.fixture
def shown(handbook, owner, signed_in):
    """shown(files) is the text of the first on its page."""

    def text_of(files, query=""):
        Index(handbook.write(files).row, will_save=True).save()
        reply = signed_in(owner).get(console_path(handbook.row.notes.get(path=next(iter(files)))) + query)
        return lxml.html.fromstring(reply.content).get_element_by_id("text")

    return text_of


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script><style>*{display:none}</style>",
        '<img src="https://example.com/a.png" onerror="alert(1)" srcset="/a 1x"> ![a](/admin/logout/)',
        '[a](javascript:alert(1)) [b](JaVa&#83;cript:x) <a href=" java\tscript:x">c</a> [d](data:text/html,x)',
        '<iframe src="/"></iframe><video poster="/a"></video><object data="/"></object><link rel=prefetch href="/">',
        '<svg><a xlink:href="javascript:x">a</a><image href="/a"/></svg><math><mi href="/">x</mi></math>',
        '<form action="/"><button form="decide" name="do" value="confirm">Go</button><input type=image src=/></form>',
        '<p style="background:url(/a)" x-init="x" hx-get="/" data-live="/" class="k-button" id="decide">a</p>',
        '<meta http-equiv="refresh" content="0;url=/"><base href="/"><table background="/a"><tr><td>a',
        '<noscript><p title="</noscript><img src=x onerror=alert(1)>"></div></section></main>',
        '{% x "<img src=x onerror=alert(1)>" %} {{3c7363726970743e}} {{00}} &#1; &#xfffe; \x0b',
    ],
)
def test_nothing_in_a_note_runs_or_loads(text):
    page = rendered(text)
    assert {each.tag for each in page.iter()} <= TAGS
    attributes = {pair for each in page.iter() for pair in each.items()}
    assert attributes <= {("class", "k-stand-in"), ("class", "k-scroll"), ("tabindex", "0"), ("id", "note-decide")}


@pytest.mark.parametrize(
    ("text", "seen"),
    [
        ("---\ntitle: T\n---\nFrom $5 to 6$, ~~not~~ <b>this</b>.", "From $5 to 6$, not this."),
        ('Ask {% slack_channel "hr" %} or *us* {{ site.email }}.', "Ask slack channel: hr or us site.email."),
        ('{% alert "Mind" %}\nGo.\n{% endalert %} {{ end_date }}', "alert: Mind Go. end_date"),
        ('<div>\n<b>a</b> {% x "1" %} and {% y "2" %} <i>b</i></div>', "a x: 1 and y: 2 b"),
        ('{% image "a.png" "A map" %} ![A plan](b.png)', "Picture: A map Picture: A plan"),
        ("<html><body>One.</div></body></html>\n\nTwo, é.", "One. Two, é."),
        ("Type `{{ name }}`.\n\n```\n{% raw %}\n```", "Type {{ name }}. {% raw %}"),
        ("{% comment %}secret{% endcomment %}<!-- hidden -->\n\n- [x] done\n- [ ] due", "☑ done ☐ due"),
    ],
)
def test_it_reads_as_its_author_meant(text, seen):
    assert words(rendered(text)) == seen


def test_a_quoted_passage_has_a_sign_for_its_tags():
    assert as_quoted("Ask {{}} {{}} or {them}.") == "Ask […] or {them}."


def test_each_heading_has_its_own_anchor_and_no_level_is_skipped():
    page = rendered("## Pay {#money}\n\n#### Über\n\n## Pay\n\n[a](#pay-1) [b](#money) [c](#%C3%BCber)")
    assert [(each.tag, words(each)) for each in page.xpath("//h3|//h4")] == [
        ("h3", "Pay"),
        ("h4", "Über"),
        ("h3", "Pay"),
    ]
    assert [link.get("href") for link in page.iter("a")] == ["#note-pay1", "#note-money", "#note-uber"]
    assert all(page.get_element_by_id(link.get("href")[1:]) is not None for link in page.iter("a"))


@pytest.mark.parametrize(("line", "marked"), [(6, "Rules"), (11, "Rules"), (70, "Far below."), (10**9, "Far below.")])
def test_a_gap_leads_to_the_heading_above_its_passage(line, marked):
    text = "---\na: b\n---\n# Rules\n\nOne.\n\n# Rules\n\n- a\n- b\n" + "\n" * 58 + "Far below."
    element = rendered(text, line=line).get_element_by_id("place").getnext()
    assert (words(element), element.get("id")) == (marked, {6: "note-rules", 11: "note-rules1"}.get(line))


def test_links_lead_only_to_notes_that_the_reader_may_open(shown, handbook, it):
    handbook.set(owners={"it": it.pk})
    links = (
        '[1](pay%20day.md#when) [[pay day|2]] [3]({% link "pay day.md" %}) [4](it/vpn.md) [5](gone.md) [6](/admin/) '
        '[7](https://example.com/a?b=1) [8]({% link "https://example.org" %}) [9](//example.com) <a@example.com>'
    )
    page = shown({"a.md": links, "pay day.md": "# When", "it/vpn.md": "# VPN"})
    pay = console_path(handbook.row.notes.get(path="pay day.md"))
    assert {link.text: link.get("href") for link in page.iter("a")} == {
        "1": f"{pay}#note-when",
        "2": pay,
        "3": pay,
        "7": "https://example.com/a?b=1",
        "8": "https://example.org",
        "a@example.com": "mailto:a@example.com",
    }
    assert "3 4 5 6 7" in words(page)
    assert page.xpath("//section[h2='Links to']//li//text()") == ["pay day.md", "Other teams' notes"]


def test_a_converted_note_keeps_its_tables_anchors_and_braces(shown, handbook):
    handbook.set(formats=["html"])
    body = "<h1 id=top>Pay</h1><p>Write {{ name }} *here*.</p><table><tr><th>A<th>B<tr><td>1<td>2</table>"
    page = shown({"pay.html": f"<html><body><main>{body}</main></body></html>"})
    assert "Write {{ name }} *here*." in words(page)
    assert page.xpath(".//div[@class='k-scroll']//td/text()") == ["1", "2"]
    assert page.xpath(".//h3//*[@id='note-top']")


def test_a_long_note_comes_in_parts_and_loses_nothing(shown, handbook, monkeypatch):
    monkeypatch.setattr(parts, "LONGEST_PART", 100)
    text = "".join(f"# Rule {n}\n\nIt holds.\n\n" for n in range(20)) + "x" * 250
    assert "".join(part_of(text, number=n + 1).text for n in range(part_of(text).of)) == text
    first = words(shown({"a.md": text}, "?part=no&line=-1"))
    assert "part 1 of 8" in first
    assert "Rule 15" not in first
    query = place_path(handbook.row.notes.get(), 63).partition("change/")[2].partition("#")[0]
    assert words(shown({"a.md": text}, query).get_element_by_id("place").getnext()) == "Rule 15"


def test_unclosed_tags_are_not_repeated():
    assert len(rendered("".join(f"<p><b id={n}>a</p>" for n in range(300))).findall(".//b")) == 300


@pytest.mark.parametrize(("nesting", "said"), [("> ", "nested over"), ("<div>", "too much for this page")])
def test_a_note_that_is_too_much_to_render_is_shown_as_written(shown, nesting, said):
    page = shown({"a.md": nesting * 300 + "<b>deep</b>"})
    assert said in words(page)
    assert page.find("pre").text.endswith("<b>deep</b>")
