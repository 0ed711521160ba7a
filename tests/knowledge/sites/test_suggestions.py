"""What is offered in place of a broken link."""

import pytest

from audit.checks.notes.links import link_flags
from tests.support.docs_sites import PAGE, index_of


def test_a_picture_in_html_is_suggested_from_the_address_of_its_page(tmp_path):
    files = {"mkdocs.yml": "", "docs/hr/plan.png": "", "docs/hr/desks.md": '<img src="./plan.png">'}
    assert [flag.suggestion for flag in link_flags(index_of(tmp_path, files))] == ["../plan.png"]


@pytest.mark.parametrize("target", ["rota.md", "rotas.md"])
def test_a_page_in_html_is_suggested_by_its_address(tmp_path, target):
    files = {"mkdocs.yml": "", "docs/hr/rota.md": "", "docs/hr/desks.md": f'<a href="{target}">Rota</a>'}
    assert [flag.suggestion for flag in link_flags(index_of(tmp_path, files))] == ["../rota/"]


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
