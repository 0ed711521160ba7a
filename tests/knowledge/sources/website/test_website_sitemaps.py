"""Sitemaps, robots.txt, and the parsers under them."""

import gzip
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kebivo.lib.errors import Refusal
from knowledge.links.urls import _resolve, address_key, page_key, whole_address
from knowledge.sources.remote.website import Website, sitemaps
from knowledge.sources.remote.website.reading import read_html, with_charset
from knowledge.sources.remote.website.scope import Scope
from knowledge.sources.remote.website.sitemaps import BadSitemap, read_sitemap
from tests.support.synced import Synced
from tests.support.websites import moved, page, urlset

HERE = "https://help.example.com/docs/a/page.html?x=1"


@pytest.fixture
def site(host):
    return host({"/": page("Home", "/a/", "/b/"), "/a/": page("A"), "/b/": page("B"), "/c/": page("C")})


def test_an_index_of_packed_and_plain_sitemaps(site, remote_base):
    picture = '<i:image xmlns:i="urn:i"><i:loc>/picture</i:loc></i:image></url>'
    https = site.url.replace("http:", "https:")
    site.files |= {
        "/maps/index.xml": "\ufeff\n" + urlset(dict.fromkeys(["1.xml.gz", "2.txt", "index.xml"]), "sitemap"),
        "/maps/1.xml.gz": gzip.compress(urlset({f"\n {site.url}/a/ ": ""}).replace("</url>", picture).encode()),
        "/maps/2.txt": f"\ufeff{https}/c/\r\n\r\nhttps://elsewhere.example/\r\n",
    }
    knowledge_base = remote_base("website", f"{site.url}/maps/index.xml")
    assert knowledge_base.remote().test() == "The sitemap lists 2 pages."
    assert Synced(knowledge_base).paths == ["a.html", "c.html"]

    del site.files["/maps/2.txt"]
    sync = Synced(knowledge_base)
    assert sync.paths == ["a.html", "c.html"]
    assert "2.txt” could not be read. The server answered 404." in sync.problem


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (urlset({"/a/": "", "/b/": ""})[:-20], "not well formed"),
        ('<!DOCTYPE u [<!ENTITY a "/a/">]><urlset><url><loc>&a;</loc></url></urlset>', "declares entities"),
        (gzip.compress(b"<urlset>" + b" " * 3 * 2**20, mtime=0), "unpacks to over 2 MB"),
        (gzip.compress(urlset({"/a/": ""}).encode(), mtime=0)[:-12], "damaged"),
        (page("Home"), "not a sitemap"),
        (urlset({}), "lists no pages"),
        (urlset({"https://help.example.com/": ""}), "lists pages of help.example.com"),
        ((404, b""), "nothing at the address"),
    ],
    ids=range(8),
)
def test_a_bad_sitemap_is_named(site, monkeypatch, content, cause):
    monkeypatch.setattr(sitemaps, "MAX_BYTES", 2 * 2**20)
    site.files["/sitemap.xml"] = content

    with pytest.raises(Refusal, match=cause):
        Website(f"{site.url}/sitemap.xml").test()


def test_the_test_of_a_first_page_says_what_would_be_read(site):
    assert Website(site.url).test() == f"The first page has 2 links under {site.url}/."
    assert site.asked == ["/robots.txt", "/"]


def test_robots_txt_is_obeyed_on_redirects_too(site, remote_base, pauses):
    rules = "\ufeffUser-agent: Kebivo\r\nDisallow: /c/\r\nCrawl-delay: 30\r\n\r\nUser-agent: *\r\nDisallow: /"
    site.files |= {"/robots.txt": moved("/rules.txt"), "/rules.txt": rules, "/b/": moved("/c/")}
    sync = Synced(remote_base("website", site.url))

    assert (sync.paths, sync.problem) == (["a.html", "index.html"], "")
    assert "/c/" not in site.asked
    assert len(pauses) == len(site.asked) - 2
    assert all(0 < seconds <= 30 for seconds in pauses)


@pytest.mark.parametrize(
    ("robots", "cause"),
    [
        ((503, b""), "503 for robots.txt"),
        ("User-agent: *\nDisallow: /", "forbids reading"),
        ("User-agent: *\nAllow: /sitemap.xml\nDisallow: /", "forbids reading its pages"),
        ("User-agent: *\nCrawl-delay: 86400", "86,400 seconds"),
    ],
)
def test_where_robots_txt_allows_nothing_no_page_is_asked_for(site, remote_base, robots, cause):
    site.files["/robots.txt"] = robots

    with pytest.raises(Refusal, match=cause):
        Synced(remote_base("website", site.list_pages()))
    assert set(site.asked) <= {"/robots.txt", "/sitemap.xml"}


def test_a_robots_txt_that_is_refused_forbids_nothing(site, remote_base):
    site.files["/robots.txt"] = (403, b"")

    assert len(Synced(remote_base("website", site.url)).paths) == 3


@pytest.mark.parametrize(
    ("link", "address"),
    [
        ("", HERE),
        ("?y=2&utm_source=a#b", "https://help.example.com/docs/a/page.html?y=2"),
        ("../../../../b/./c/..", "https://help.example.com/b/"),
        ("..\\caf%c3%a9 %7Eé%", "https://help.example.com/docs/caf%C3%A9%20~%C3%A9%25"),
        ("HTTP://Example.COM:80", "http://example.com/"),
        ("//example.com:8443/a%2fb", "https://example.com:8443/a%2Fb"),
        *((link, "") for link in ("mailto:a@example.com", "https://a:b@example.com/", "http://[", "http://a:x/")),
    ],
)
def test_where_a_link_leads(link, address):
    assert whole_address(link, HERE) == address


LINKS = st.lists(st.sampled_from([*"/\\.?#%&=:@ a\té\0", "../", "%2e", "%2F", "http://", "index.html"])).map("".join)


@given(LINKS)
def test_any_link_gives_a_settled_address_and_a_path_inside_the_copy(link):
    address = whole_address(link, HERE)
    assert address == _resolve(link.strip(" \t\0").partition("#")[0], HERE)
    if address:
        assert whole_address(address) == address
        assert address_key(address)
        assert page_key(address).startswith("/")
        assert not {"", ".", ".."} & set(Scope("https://help.example.com").path_for(address, ".html").split("/"))


MARKUP = ["<a href='", "<base href='", "<meta http-equiv=refresh content='0;", "'>", "<footer>", "<h1>", "<script>"]


@given(
    st.lists(st.one_of(st.sampled_from(MARKUP).map(str.encode), LINKS.map(str.encode), st.binary(max_size=5))),
    st.sampled_from(["", "utf-8", "utf-16", "shift_jis", "hex", "no\0ne", "unknown"]),
)
def test_any_bytes_can_be_read_as_a_page(parts, charset):
    html = read_html(with_charset(b"".join(parts), charset), HERE)

    assert all(whole_address(link) == link for link in html.links)


@given(st.integers(0, 250), st.integers(0, 20), st.binary(max_size=4))
def test_a_damaged_sitemap_is_read_or_refused(start, length, noise):
    whole = urlset({"https://example.com/a": "2020-01-01", "/b": ""}).encode()

    with suppress(BadSitemap):
        entries = list(read_sitemap(whole[:start] + noise + whole[start + length :], HERE))
        assert all(entry.address.startswith("http") for entry in entries)
