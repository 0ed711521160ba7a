"""HR, IT and a founder at work in the demo, with axe-core looking at each page."""

from datetime import UTC, datetime, timedelta

import pytest
from axe_playwright_python.sync_playwright import Axe

from tests.support.browser import sign_in, unfold
from tests.support.owners import serve_demo


@pytest.fixture
def site(module_site, model):
    """The journeys share one demo, as each works on its own team's things."""
    return module_site if module_site.process else serve_demo(module_site)


@pytest.fixture
def visit(site, page):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.faults = {}

    def as_person(name):
        page.goto(site.url)
        look(page)
        sign_in(page, f"{name}@example.com")
        return look(page)

    yield as_person
    assert not page.faults, "\n".join(f"{url} {fault}" for fault, url in page.faults.items())
    assert page.errors == []
    assert all(url.startswith((site.url, "data:")) for url in requested)


def look(page):
    """Notes what axe finds serious, and a page wider than its window. Returns the page's text."""
    page.wait_for_load_state("networkidle")
    for fault in Axe().run(page).response["violations"]:
        for node in fault["nodes"] if fault["impact"] in ("serious", "critical") else ():
            page.faults.setdefault(f"{fault['id']}: {node['html'][:250]} {node['failureSummary'][-150:]}", page.url)
    if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
        page.faults["too wide"] = page.url
    return page.inner_text("body")


def press(page, name, role="button"):
    with page.expect_navigation():
        page.get_by_role(role, name=name, exact=role == "button").first.click()
    return look(page)


def tab_to(page, text):
    for _ in range(150):
        page.keyboard.press("Tab")
        if text in page.evaluate(
            "(e => e.name + '|' + (e.querySelector('a') ? '' : e.innerText))(document.activeElement)"
        ):
            return
    pytest.fail(f"The keyboard never reaches {text}.")


def test_hr_fixes_the_most_asked_gap_by_keyboard(visit, page):
    home = visit("hr-lead")
    assert ("carry over" in home, "VPN client" in home) == (True, False)

    tab_to(page, "carry over")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert all(text in look(page) for text in ("Asked 5 times", "Same meaning", "policies/leave.md"))
    resolved = page.url
    if not page.is_visible("[name=note]"):  # the next step depends on how far the worker is with this gap
        tab_to(page, "Resolve, or other actions")
        page.keyboard.press("Enter")
    tab_to(page, "note|")
    page.keyboard.type("<b>Added</b> to the leave policy.")
    tab_to(page, "Resolve and open the next")
    with page.expect_navigation():
        page.keyboard.press("Enter")

    assert (page.url != resolved, "Where to fix it" in look(page)) == (True, True)
    assert "Undone for 1 item" in press(page, "Undo")
    press(page, "Gaps", "link")
    tab_to(page, "Filters")
    page.keyboard.press("Enter")
    tab_to(page, "Snoozed")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert "All that match have another status" in look(page)
    press(page, "My settings", "link")
    page.select_option("[name=mail]", "weekly")
    assert "Saved" in press(page, "Save")


def test_it_claims_snoozes_and_hands_over_on_a_phone_in_the_dark(visit, page, site):
    page.set_viewport_size({"width": 390, "height": 800})
    page.emulate_media(color_scheme="dark")
    visit("it-lead")

    press(page, "VPN client", "link")
    unfold(page)
    assert "With IT lead" in press(page, "Claim")
    unfold(page)
    page.click("text=Snooze…")
    page.fill("[name=day]", f"{datetime.now(UTC) + timedelta(9):%Y-%m-%d}")
    assert "Snoozed until" in press(page, "Snooze")
    page.goto(site.url)
    press(page, "All gaps", "link")
    press(page, "buy my old laptop", "link")
    unfold(page)
    page.click("text=Hand to a team…")
    page.select_option("[name=team]", label="founders")
    press(page, "Hand to a team")
    page.goto(f"{site.url}/admin/feedback/gapgroup/")
    assert ("shared mailbox" in (gaps := look(page)), "buy my old laptop" in gaps) == (True, False)
    for path in ("progress/", "audit/finding/", "knowledge/note/"):
        page.goto(f"{site.url}/admin/{path}")
        look(page)


def test_a_founder_reviews_works_in_bulk_sees_progress_and_invites(visit, page, site):
    visit("founder")

    press(page, "Rejections", "link")
    with page.expect_navigation():
        page.locator("tr", has_text="Correction to review").get_by_role("link").first.click()
    assert "Corrected" in look(page)
    assert "Accepted" in press(page, "Accept the correction")
    press(page, "Findings", "link")
    page.check("#action-toggle")
    page.select_option("[name=action]", "claim")
    assert "Claim: done for" in press(page, "Run")
    with page.expect_download() as download:
        page.click("text=Export to CSV")
    assert "Notes disagree" in download.value.path().read_text()
    assert "Time to resolve" in press(page, "Progress", "link")

    for link in page.locator("#nav-sidebar a[href^='/admin/']").evaluate_all("all => all.map(a => a.href)"):
        page.goto(link)
        look(page)
        if (first := page.locator("#result_list tbody a").first).count():
            page.goto(first.evaluate("a => a.href"))
            look(page)
    page.goto(f"{site.url}/admin/core/user/add/")
    page.fill("[name=email]", "new@example.com")
    assert "/password/" in press(page, "Save")
    page.goto(page.inner_text("#secret-1"))
    assert "You will sign in as new@example.com" in look(page)
