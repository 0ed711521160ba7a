"""The menu has what is in use, and "All pages" the rest."""

from django.db import connection
from django.test.utils import CaptureQueriesContext

from kebivo.console.menu import sidebar


def menu(client, url="/admin/"):
    return [item["title"] for group in client.get(url).context["sidebar_navigation"] for item in group["items"]]


def test_pipeline_pages_join_the_menu_of_those_who_use_them(request, signed_in, administrator, owner, outsider):
    pages = {"Pipelines", "Rejections", "Suggested checks", "Output checks"}
    assert not pages.intersection(menu(signed_in(administrator)))

    request.getfixturevalue("reject")()

    assert pages.intersection(menu(signed_in(administrator))) == pages - {"Output checks"}
    assert pages.intersection(menu(signed_in(owner))) == {"Rejections", "Suggested checks"}
    assert not pages.intersection(menu(signed_in(outsider)))


def test_a_page_that_is_not_in_use_can_be_found_and_opened(signed_in, administrator, owner):
    links = [
        link for links in signed_in(administrator).get("/admin/pages/").context["sections"].values() for link in links
    ]
    unused = {link.entry.title: link.address for link in links if not link.is_in_use}

    assert {"Pipelines", "The judge", "Exceptions"} <= set(unused)
    assert "Pipelines" in menu(signed_in(administrator), unused["Pipelines"])
    for_owners = signed_in(owner).get("/admin/pages/").text
    assert unused["Exceptions"] in for_owners
    assert unused["Pipelines"] not in for_owners
    assert unused["The judge"] not in for_owners


def test_the_menu_takes_a_few_queries(signed_in, owner):
    request = signed_in(owner).get("/admin/me/").wsgi_request

    with CaptureQueriesContext(connection) as queries:
        sidebar(request)

    assert len(queries) <= 6


def test_breadcrumbs_name_no_django_app(signed_in, owner):
    page = signed_in(owner).get("/admin/feedback/gapgroup/").text

    assert 'href="/admin/feedback/"' not in page
    assert "Feedback" not in page
