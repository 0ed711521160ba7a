"""Each case is a small site. Its page lists links, and each line ends in how that link must be judged."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from audit.backlog import accept_backlog
from audit.checks.notes.links import link_flags
from knowledge.index import Index
from knowledge.models import KnowledgeBase
from knowledge.sites.configs import Script
from knowledge.sites.names import NO_SITE, TITLES
from knowledge.sites.table import GENERATORS
from knowledge.sites.tags import read_template
from tests.support.site import ROOT

CASES = json.loads((ROOT / "tests/cases/sites.json").read_text())
PAGE = "---\ntitle: A page\n---\n"


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_labelled_case(handbook, case):
    flags = handbook.write(case["files"]).audit(is_dry=True).flags

    found = {(f.code, f.path, f.line if f.target else None) for f in flags if f.code in case["codes"]}
    assert found == {(each["code"], each["path"], each["line"]) for each in case["expect"]}


def index_of(top, files, folder="", **settings):
    for name, text in files.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return Index(KnowledgeBase(name="site", path=str(top / folder), **settings), will_save=False)


def check(top, files, page, links, *, folder="", start="", **settings):
    lines = [line.strip() for line in links.strip().split("\n")]
    index = index_of(top, {**files, page: start + "\n\n".join(lines)}, folder, **settings)
    followed = index.links[page.removeprefix(f"{folder}/")]
    text = (top / page).read_text().split("\n")

    assert [text[link.line - 1] for link in followed.broken] == [line for line in lines if line.endswith("broken")]
    doubtful = [line for line in lines if line.endswith("unchecked")]
    assert len(followed.unchecked) == len(doubtful), followed.unchecked
    assert all(any(target in line for line in doubtful) for target, _ in followed.unchecked)
    assert followed.count == sum(line.endswith(("works", "broken", "unchecked")) for line in lines)


MKDOCS = {
    "mkdocs.yml": """
        site_url: https://example.com/staff/
        docs_dir: pages
        plugins: [search, blog, {redirects: {redirect_maps: {old/pay.md: pay.md}}}]
        markdown_extensions:
          - pymdownx.emoji: {emoji_index: !!python/name:material.extensions.emoji.twemoji }
    """,
    ".gitignore": "/pages/cli.md\n",
    "pages/pay.md": "# Pay\n\n## :material-bank: Bank & tax\n\n<!-- md:option kind:bonus -->\n",
    "pages/api.md": "# API\n\n::: payroll.client\n",
    "pages/team/rota.md": "# Rota",
    "pages/plan.png": "",
}


def test_mkdocs(tmp_path):
    links = """
        [a](../pay.md#bank-tax) works
        [a](../../pay/#+kind:bonus) works
        [a](../rota/) works
        [a](rota) broken
        [a](pay.md) broken
        <img src="../../plan.png"> works
        <img src="../plan.png"> broken
        [a](https://example.com/staff/old/pay/) works
        [a](https://www.example.com/staff/pay/#gone) broken
        [a](https://example.com/staff/gone/) broken
        [a](https://example.com/staffing/) is another site's
        [a](/shop/) unchecked
        [a](../cli.md#run) unchecked
        [a](../api.md#payroll.client.Client) unchecked
        [a](/staff/blog/2026/01/02/news/) unchecked
        [[Ctrl]] unchecked
    """
    check(tmp_path, MKDOCS, "pages/team/leave.md", links)


DOCUSAURUS = {
    ".git/HEAD": "",
    "website/docusaurus.config.ts": """
        export default {
          url: 'https://example.com', // baseUrl: '/old/',
          baseUrl: '/help/',
          presets: [['classic', {docs: {path: '../docs', versions: {current: {label: 'Next'}}, routeBasePath: '/'}}]],
          plugins: [['@docusaurus/plugin-client-redirects', {redirects: [{to: '/pay', from: ['/wages', '/salary']}]}]],
        }""",
    "website/src/pages/about.tsx": "",
    "website/blog/2026-01-05-welcome.md": "# Welcome",
    "website/static/img/logo.png": "",
    "docs/02-money/pay.md": "---\nslug: /pay\n---\nimport Terms from './_terms.mdx';\n\n<Terms />\n",
    "docs/02-money/_terms.mdx": "## Notice\n\n[a](#elsewhere)",
    "docs/02-money/_category_.json": '{"link": {"type": "generated-index", "slug": "/money"}}',
    "docs/tools/tools.md": "# Tools\n\n<OptionTable of={options} />\n",
}


def test_docusaurus_with_its_config_beside_the_folder(tmp_path):
    links = """
        [a](/pay#notice) works
        [a](/pay#gone) broken
        [a](/money/pay) broken
        [a](02-money/pay.md) works
        [a](/help/wages) works
        [a](/about) works
        [a](/money) works
        [a](/blog/2026/01/05/welcome) works
        [a](/blog/2026/01/05/farewell) broken
        ![a](/img/logo.png) works
        [a](https://example.com/help/tools) works
        [a](../tools#timeout) unchecked
        [a](/category/guides) unchecked
    """
    check(tmp_path, DOCUSAURUS, "docs/start/first.md", links, folder="docs")


def test_an_anchor_is_checked_though_other_versions_of_its_page_lie_outside_the_folder(tmp_path):
    files = {".git/HEAD": "", "docusaurus.config.js": "", "docs/pay.md": "", "versioned_docs/version-1/pay.md": "# Tax"}
    check(tmp_path, files, "docs/a.md", "[a](/docs/pay#tax) works\n[a](/docs/pay#gone) broken", folder="docs")


def test_docusaurus_versions_and_translations(tmp_path):
    files = {
        "docusaurus.config.js": "module.exports = {}",
        "docs/new.md": "# New",
        "docs/pay.md": "# Pay",
        "versioned_docs/version-1.0/old.md": "# Old",
        "i18n/fr/docusaurus-plugin-content-blog/hello.md": "---\nslug: bonjour\n---\n",
    }
    links = """
        [a](./pay.md) works
        [a](/docs/next/new) works
        [a](/docs/1.0/old) works
        [a](/docs/1.0/new) broken
        [a](/blog/bonjour) works
    """
    check(tmp_path, files, "i18n/fr/docusaurus-plugin-content-docs/current/new.md", links)


HUGO = {
    "config/_default/hugo.toml": 'baseURL = "https://example.com/"\n[permalinks]\nnews = "/:year/:slug/"\n',
    "config/_default/languages.toml": "[en]\n[de]\n",
    "layouts/_default/_markup/render-link.html": "",
    "layouts/shortcodes/contact.html": '<h2 id="contact">Contact</h2>',
    "layouts/shortcodes/staff.html": "{{ range .Site.Data.staff }}{{ . }}{{ end }}",
    "static/_redirects": "/jobs/* https://jobs.example.com/:splat\n/* /404.html 404\n",
    "content/news/party.md": "---\ntitle: Summer Party\ndate: 2026-07-01\n---\n",
    "content/hr/Sick Pay.md": "---\naliases: [/sick/]\n---\n{{< contact >}}\n",
    "content/hr/people.de.md": f"{PAGE}{{{{< staff >}}}}\n",
    "content/hr/_content.gotmpl": '{{ $.AddPage (dict "path" (printf "roles/%s" .name)) }}',
    "content/hr/desks/index.md": PAGE,
    "content/hr/desks/plan.png": "",
}


def test_hugo(tmp_path):
    links = """
        [a](/2026/summer-party/) works
        [a](/hr/sick-pay/#contact) works
        [a](/sick/#gone) broken
        [a](/hr/) works
        [a](/de/hr/people/#anyone) unchecked
        [a](/de/hr/desks/) broken
        ![a](../desks/plan.png) works
        [a]({{< ref "desks" >}}) works
        [a]({{% relref path="/news/party.md" %}}#gone) broken
        <a href="{{< ref "gone.md" >}}">a</a> broken
        [a](/jobs/cook) works
        [a](/hr/roles/cook/) unchecked
        [a](/hr/gone/) broken
        [a](/tags/leave/) unchecked
        [a](g) unchecked
        [a]({{< param "portal" >}}) unchecked
    """
    check(tmp_path, HUGO, "content/hr/leave.md", links, start=PAGE)


JEKYLL = {
    "_config.yml": "baseurl: /hb\npermalink: pretty\nrepo: https://example.com/repo\ncollections: [how]\n",
    "_includes/office.html": '<div id="map"></div>',
    "_layouts/default.html": '<main id="main"></main>',
    "_posts/2026-03-04-new-desks.md": "---\ncategories: office news\n---\n",
    "_how/print.md": f"{PAGE}{{% include office.html %}}\n\n## 2. Collect it\n",
    "list.md": f"{PAGE}{{% for page in site.how %}}\n## {{{{ page.title }}}}\n{{% endfor %}}\n",
    "contact.html": "---\npermalink: /reach-us/\n---\n",
}


def test_jekyll(tmp_path):
    links = """
        [a]({{ site.baseurl }}{% link _how/print.md %}#map) works
        [a]({% link _how/scan.md %}) broken
        [a]({% post_url 2026-03-04-new-desks %}) works
        [a]({% post_url 2026-03-05-old-desks %}) broken
        [a]({{ '/office/news/2026/03/04/new-desks/' | relative_url }}) works
        [a]({{ "/how/print/#collect-it" | prepend: site.baseurl }}) works
        [a]({{ site.baseurl }}/how/print/#gone) broken
        [a]({{site.baseurl}}/reach-us/) works
        [a]({{site.baseurl}}/contact/) broken
        [a](#main) works
        [a](list.md#print) unchecked
        [a]({{ page.next.url }}) unchecked
        [a]({{ site.repo }}/issues) is another site's
        {% highlight md %}[a](gone.md){% endhighlight %} is code
    """
    check(tmp_path, JEKYLL, "index.md", links, start=PAGE)


ELEVENTY = {
    ".eleventy.js": "config.addPassthroughCopy({'art': 'img'}); return {dir: {input: 'pages'}}",
    "art/logo.png": "",
    "pages/pay.md": "---\nredirect_from: [/wages/]\n---\n## M&IE\n",
    "pages/news/news.json": '{"permalink": "/blog/{{ page.fileSlug }}/"}',
    "pages/news/2026-01-02-hello.md": "# Hello",
    "pages/tags.njk": "---\npermalink: /tags/{{ tag }}/\n---\n",
}


def test_eleventy_and_a_tag_of_its_own_that_proves_to_be_a_link(tmp_path):
    links = """
        [a]({% page "/pay/#m-and-ie" %}) works
        [a]({% page "wages" %}) works
        [a]({% page "/blog/hello/" %}) works
        [a]({% page "/gone/" %}) broken
        [a]({% download "form.pdf" %}) unchecked
        ![a](/img/logo.png) works
        [a](../../pay/) works
        [a]({{ '../../pay/' | url }}) works
        [a]({{ 'pay/' | url }}) broken
        [a](/news/hello/) broken
        [a](/tags/hr/) unchecked
    """
    check(tmp_path, ELEVENTY, "pages/team/leave.md", links)


def test_vitepress(tmp_path):
    files = {
        ".vitepress/config.mts": "export default {rewrites: {'en/:rest*': ':rest*'}, themeConfig: {base: '/x/'}}",
        "en/guide/pay.md": "# Pay\n\n<!--@include: ../parts/tax.md-->\n",
        "en/parts/tax.md": "## 2026 tax",
        "en/people/[name].md": "# Somebody",
        "en/staff.md": "<script setup>\nimport Staff from './Staff.vue'\n</script>\n\n<Only>\n  <Staff />\n</Only>\n",
        "public/logo.png": "",
    }
    links = """
        [a](./pay#_2026-tax) works
        [a](/guide/pay.html#gone) broken
        [a](/guide/pay.md) works
        [a](./gone) broken
        ![a](/logo.png) works
        [a](/people/cook) unchecked
        [a](/staff#cooks) unchecked
    """
    check(tmp_path, files, "en/guide/leave.md", links)


def test_gitbook(tmp_path):
    files = {
        ".gitbook.yaml": "root: ./book\nredirects:\n  old/pay: pay/README.md\n",
        "book/pay/README.md": '## Team \\(MLT\\)\n\n## Now | later\n\n{% tab title="On a Mac" %}\n{% endtab %}\n',
    }
    links = """
        [a](pay/#team-mlt) works
        [a](pay/#now-or-later) works
        [a](pay/#on-a-mac) works
        \\(see [a](pay/#gone)\\) broken
        [a](/old/pay) works
        [a](broken-reference) broken
        [a](/pages/Xb12k) unchecked
    """
    check(tmp_path, files, "book/leave.md", links)


def test_a_github_wiki(tmp_path):
    files = {
        ".git/config": '[remote "origin"]\nurl = https://github.com/acme/tools.wiki.git\n',
        "Home.md": "",
        "deep/Night-Shift.md": "## Pay",
        "Old-Notes.textile": "",
        "images/plan.png": "",
    }
    links = """
        [[the nights|Night Shift#pay]] works
        [[Night Shift|Day Shift]] broken
        [[images/plan.png|alt=The plan]] works
        [[the shop|https://example.com/]] is another site's
        [a](Night-Shift#gone) broken
        [a](wiki/Old-Notes) works
        [a](https://github.com/acme/tools/wiki/Night-Shift) works
        [a](https://github.com/acme/tools/wiki/Gone) broken
        [a](../issues) unchecked
    """
    check(tmp_path, files, "other/Start.md", links)


def test_an_azure_devops_wiki(tmp_path):
    files = {".order": "", "How%2Dto/.order": "", "How%2Dto/Book-a-room.md": "## Step 1: pick", "How%2Dto.md": ""}
    links = """
        [a](/How%2Dto/Book-a-room#step-1%3A-pick) works
        [a](/How-to/Book%20a%20room) works
        [a](./How%2Dto) works
        [a](/Book-a-room) broken
    """
    check(tmp_path, files, "Start.md", links)


def test_an_azure_devops_wiki_whose_top_pages_were_never_put_in_order(tmp_path):
    files = {"Rooms/.order": "", "Rooms.md": "", "Rooms/Booking.md": ""}
    check(tmp_path, files, "Rooms/Start.md", "[a](/Rooms/Booking) works\n[a](/Booking) broken")


def test_without_a_config_what_can_be_found_is_checked_and_the_rest_is_counted(tmp_path):
    files = {"money/pay.md": "---\nredirect_from: /wages/\n---\n## Tax"}
    links = """
        [a]({% page "/wages/#tax" %}) works
        [a]({% page "/money/pay/#gone" %}) broken
        [a]({% page "/elsewhere/" %}) unchecked
        [a](/docs/money/pay) works
        [a](/docs/money/gone) broken
        [a](/pricing) unchecked
        [a](/mony/pay/) unchecked
    """
    check(tmp_path, files, "index.md", links)


def test_a_folder_that_something_else_serves_is_unchecked_and_a_renamed_one_is_broken(tmp_path):
    files = {"hugo.toml": "", **{f"content/people/{name}.md": PAGE for name in ("pay", "leave", "rota")}}
    links = "\n".join(
        [
            *(f"[a](/api/{name}) unchecked" for name in "xyz"),
            *(f"[a](/hr/{n}) broken" for n in ("pay", "leave", "rota")),
        ]
    )
    check(tmp_path, files, "content/a.md", links, start=PAGE)


def test_pages_that_the_build_fetches_or_the_host_redirects_are_unchecked(tmp_path):
    files = {"hugo.toml": "", "content/tools/.gitignore": "fetched-*.md", "content/tools/v2/setup.md": PAGE}
    files["demo/tools.md"] = ""
    links = """
        [a](/tools/fetched-api/) unchecked
        [a](/tools/setup/) unchecked
        [a](/tools/v1/setup/) broken
        [a](/tools/gone/) broken
        [a](/demo/tools/) unchecked
        [a](/tools/sdk/x/) unchecked
        [a](/tools/sdk/y/) unchecked
        [a](/tools/sdk/z/) unchecked
    """
    check(tmp_path, files, "content/a.md", links, start=PAGE)


def test_a_picture_in_html_is_suggested_from_the_address_of_its_page(tmp_path):
    files = {"mkdocs.yml": "", "docs/hr/plan.png": "", "docs/hr/desks.md": '<img src="./plan.png">'}
    assert [flag.suggestion for flag in link_flags(index_of(tmp_path, files))] == ["../plan.png"]


@pytest.mark.parametrize("target", ["rota.md", "rotas.md"])
def test_a_page_in_html_is_suggested_by_its_address(tmp_path, target):
    files = {"mkdocs.yml": "", "docs/hr/rota.md": "", "docs/hr/desks.md": f'<a href="{target}">Rota</a>'}
    assert [flag.suggestion for flag in link_flags(index_of(tmp_path, files))] == ["../rota/"]


def test_a_component_hides_a_broken_anchor_only_while_it_may_make_one(tmp_path):
    files = {
        "docusaurus.config.js": "",
        "src/Map.tsx": "export default () => <svg />",
        "src/Staff.tsx": "export default () => staff.map(each => <h2 id={each.id} />)",
        "docs/toc.mdx": "import TOCInline from '@theme/TOCInline';\n\n<TOCInline toc={toc} />",
        "docs/map.mdx": "import Map from '@site/src/Map';\n\n<Map />",
        "docs/staff.mdx": "import Staff from '../src/Staff';\n\n<Staff />",
        "docs/days.mdx": "<Clock />\n\n" + "".join(f"## Day {n}\n" for n in range(5)),
    }
    links = [
        "[a](toc.mdx#gone) broken\n[a](map.mdx#gone) broken\n[a](staff.mdx#cook) unchecked\n[a](days.mdx#gone) broken",
        *(f"[a](days.mdx#day-{n}) works" for n in range(5)),
    ]
    check(tmp_path, files, "docs/a.md", "\n".join(links))


def test_an_ignored_folder_that_is_there_is_checked(tmp_path):
    check(tmp_path, {"mkdocs.yml": "", ".gitignore": "docs/api/"}, "docs/api/a.md", "[a](gone.md) broken")


def test_a_hugo_link_hook_may_keep_a_reader_in_their_language(tmp_path):
    files = {**HUGO, "content/pay.md": f"{PAGE}## Tax", "content/pay.de.md": f"{PAGE}## Steuer"}
    check(tmp_path, files, "content/a.de.md", "[a](/pay/#steuer) works\n[a](/pay/#lohn) broken", start=PAGE)


def test_the_setting_names_a_generator_and_an_address_where_no_config_does(tmp_path):
    links = """
        [a](../pay/) works
        [a](https://staff.example.com/pay/) works
        [a]({{ '/gone/' | url }}) broken
    """
    check(tmp_path, {"pay.md": ""}, "leave.md", links, site="eleventy", site_url="https://staff.example.com")


def test_the_setting_can_turn_a_config_off(tmp_path):
    check(tmp_path, {"mkdocs.yml": "", "docs/a/pay.md": ""}, "docs/x.md", "[a](pay.md) works", site=NO_SITE)


def test_a_config_outside_the_repository_is_not_read(tmp_path):
    check(tmp_path, {"mkdocs.yml": "", "docs/a/pay.md": ""}, "docs/x.md", "[a](pay.md) works", folder="docs")


def test_every_generator_can_be_chosen():
    assert {*GENERATORS, NO_SITE} == set(TITLES)


@pytest.mark.parametrize(
    "saved", [lambda text: f"\ufeff{text}".replace("\n", "\r\n").encode(), lambda t: t.encode("utf-16")]
)
def test_a_config_is_read_as_people_save_it(tmp_path, saved):
    files = {"mkdocs.yml": saved("site_name: A\n\ndocs_dir: pages\n"), "pages/a/pay.md": ""}
    check(tmp_path, files, "pages/x.md", "[a](pay.md) broken")


def test_a_config_that_cannot_be_read_is_named_and_closes_no_finding(handbook):
    handbook.set(required_fields=[]).write({"mkdocs.yml": "", "docs/a.md": "[a](gone.md)"}).audit()

    outcome = handbook.write({"mkdocs.yml": "nav: [oops"}).audit()

    assert "'mkdocs.yml' can't be read" in outcome.remarks[0]
    assert "1 link unchecked (in a site that could not be read whole)" in outcome.lines[0]["text"]
    assert outcome.lines[0]["light"] == "amber"
    assert handbook.row.findings.get().status == "unchecked"


@pytest.mark.parametrize(
    "mistake",
    [
        lambda handbook: handbook.set(site="github-wiki"),
        lambda handbook: handbook.set(site=NO_SITE),
        lambda handbook: (handbook.folder / "mkdocs.yml").unlink(),
    ],
)
def test_a_link_that_another_reading_accepts_is_not_fixed_and_keeps_its_place_in_the_backlog(handbook, mistake):
    files = {"mkdocs.yml": "", "docs/a.md": "[a](pay.md)", "docs/hr/pay.md": ""}
    handbook.set(required_fields=[]).write(files).audit()
    accept_backlog(handbook.row, by=None)

    mistake(handbook)
    handbook.audit()

    finding = handbook.row.findings.get()
    assert finding.status == "unchecked"
    assert "generator or config" in finding.history.get(what="No longer checked").text
    [flag] = handbook.set(site="").write(files).audit().flags
    assert flag.is_in_backlog
    handbook.write({"docs/pay.md": ""}).audit()
    assert handbook.row.findings.get().status == "fixed"


@pytest.mark.parametrize(
    ("site", "words"),
    [("", ["links read as in MkDocs"]), ("hugo", ["links read as in Hugo, with no config found"]), (NO_SITE, [])],
)
def test_the_notes_line_names_the_generator(handbook, site, words):
    outcome = handbook.set(site=site).write({"mkdocs.yml": "", "docs/a.md": ""}).audit()
    assert [part for part in outcome.lines[0]["text"].split("; ") if "read as" in part] == words


def test_ops_can_list_the_unchecked_links_and_have_them_judged_by_naming_the_generator(site):
    site.write(
        "kb/pay.md", '# Pay\n\n[a]({% page "/gone/" %})\n' + "".join(f'[b]({{% page "/pay/?{n}" %}})' for n in "123")
    )
    audit = ("audit_kb", "./kb", "--required-fields", "none")

    listed = site.run(*audit, "--unchecked").stdout
    judged = site.run(*audit, "--site", "eleventy").stdout

    assert "pay.md:3: Unchecked link (that can be judged once the site's generator is set): {% page" in listed
    assert "pay.md:3: Broken link: '/gone/' doesn't exist." in judged
    assert "needs text output" in site.run(*audit, "--unchecked", "--format", "json", status=2).stderr


def test_the_notes_line_says_how_many_links_went_unchecked_and_why(handbook):
    files = {"hugo.toml": "", "content/a.md": f"{PAGE}[a]({{{{ .Next }}}}) [b]({{{{ .Prev }}}}) [c](/tags/x/)"}

    outcome = handbook.set(required_fields=[]).write(files).audit()

    assert "3 links unchecked (2 made by templates, 1 to what the site's build makes)" in outcome.lines[0]["text"]
    assert outcome.results["notes"].counts["links_unchecked"] == 3


@pytest.mark.parametrize(
    ("files", "page", "target", "suggestion"),
    [
        ({"b.md": "## Old name (2026)"}, "a.md", "b.md#old-names-2026", "b.md#old-name-2026"),
        ({"b.md": "## Old name {#kept}"}, "a.md", "b.md#old-names", "b.md#kept"),
        ({"b.md": "## Get staff id base\n## Get staff id"}, "a.md", "b.md#staffid", "b.md#get-staff-id"),
        ({"holidays.md": "## Carry over"}, "a.md", "holiday.md#cary-over", "holidays.md#carry-over"),
        ({"x/My holidays.md": ""}, "y/a.md", "My%20holiday.md#dates", "../x/My%20holidays.md#dates"),
        ({".gitbook.yaml": "", "b.md": "## 1. Q&A"}, "a.md", "b.md#id-1.-q-and-as", "b.md#id-1.-q-and-a"),
        ({"hugo.toml": "", "content/hr/holidays.md": PAGE}, "content/a.md", "/holidays/", "/hr/holidays/"),
        ({"_config.yml": "", "hr/pay.md": PAGE}, "a.md", "{% link pay.md %}", "{% link hr/pay.md %}"),
        (
            {"_config.yml": "baseurl: /b", "hr/pay.md": PAGE},
            "a.md",
            "{{site.baseurl}}/pay",
            "{{site.baseurl}}/hr/pay.html",
        ),
        ({f"{each}/holidays.md": "" for each in ("de", "en", "fr")}, "fr/a.md", "./holiday.md", "holidays.md"),
    ],
)
def test_a_suggestion_can_be_pasted_as_it_is(tmp_path, files, page, target, suggestion):
    text = f"{PAGE}[a]({target})\n"
    [flag] = link_flags(index_of(tmp_path, {**files, page: text}))

    assert flag.suggestion == suggestion
    mended = index_of(tmp_path, {page: text.replace(target, suggestion.removesuffix("#dates"))}).links[page]
    assert (mended.count, mended.broken, mended.unchecked) == (1, [], [])


VALUES = st.recursive(
    st.sampled_from(["", "/", "../..", "docs", "*", "[", ":x", "http://[", 1, True, None]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["path", "source", "page", "en"]), inner)
    ),
    max_leaves=4,
)
KEYS = [
    *("docs_dir", "site_url", "plugins", "theme", "INHERIT", "markdown_extensions", "source", "baseurl", "collections"),
    *("defaults", "permalink", "root", "redirects", "languages", "module", "permalinks", "contentDir", "staticDir"),
    *("taxonomies", "markup", "slug", "url", "aliases", "redirect_from"),
]


@given(st.dictionaries(st.sampled_from(KEYS), VALUES, max_size=6), st.sampled_from(sorted(GENERATORS)))
def test_no_config_or_front_matter_stops_the_check(tmp_path_factory, values, generator):
    config = json.dumps(values)
    names = ["mkdocs.yml", "hugo.json", "_config.yml", ".gitbook.yaml", "docusaurus.config.js", ".eleventy.js"]
    page = f"---\n{config}\n---\n[a](/gone) [b](../x.md#y) [c](#d) [e]({{% link x %}}) [f](gone) [[g]]"
    files = dict.fromkeys([*names, ".vitepress/config.js"], config) | {"docs/a.md": page, "content/x.md": page}

    index = index_of(tmp_path_factory.mktemp("site"), files, site=generator)

    assert all(flag.line == 4 for flag in link_flags(index))
    assert [links.count for links in index.links.values()] == [6, 6]


@given(st.lists(st.sampled_from([*"{}'\"`/*\n:,[] ", "docs", "path", "{{", "%}", "{%"]), max_size=40).map("".join))
def test_any_script_or_template_is_read_without_inventing_text(text):
    assert all(value in re.sub(r"(?s)/\*.*?\*/", "", text) or value in text for value in Script(text).values("path"))
    assert all(len(each.text) <= len(text) for each in Script(text).objects_after("docs:"))
    read = read_template(text, base="", settings={})
    assert read is None or "{" not in read.target
