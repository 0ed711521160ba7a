"""Links that can't be judged are counted and said, and hide no broken one."""

from tests.support.docs_sites import PAGE, check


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
