"""Finding a site's generator and reading its config, rightly or by mistake."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from audit.backlog import accept_backlog
from audit.checks.notes.links import link_flags
from knowledge.sites.configs import Script
from knowledge.sites.names import NO_SITE, TITLES
from knowledge.sites.table import GENERATORS
from knowledge.sites.tags import read_template
from tests.support.docs_sites import check, index_of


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
