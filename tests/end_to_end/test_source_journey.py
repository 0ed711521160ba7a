"""An administrator with no terminal adds a source, chooses its owners and writes a test, with a real worker."""

import threading

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.audits import FRESH
from tests.support.browser import reload_until, sign_in
from tests.support.cast import PASSWORD
from tests.support.confluence import StandIn
from tests.support.git_host import GitHost
from tests.support.site import Site

SOURCE_FIELDS = ("path", "source_url", "branch", "folder", "space", "root", "user", "source_token")
FIELDS_OF = {
    "A folder or an export on this server": ["path"],
    "Git repository": ["source_url", "branch", "folder", "user", "source_token"],
    "Website": ["source_url", "source_token"],
    "Confluence": ["source_url", "space", "user", "source_token"],
    "Notion": ["source_url", "root", "source_token"],
}
PATIENCE = {"timeout": 120_000}


@pytest.fixture(scope="module")
def served(module_site):
    module_site.apply(teams=[{"name": "hr"}, {"name": "it"}])
    module_site.python(f"User.objects.create_superuser('admin@example.com', {PASSWORD!r})")
    return module_site.serve()


def look(page, name):
    """No serious fault by axe, and nothing wider than a phone."""
    for width in (390, 1360):
        page.set_viewport_size({"width": width, "height": 900})
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), name
    faults = [each for each in Axe().run(page).response["violations"] if each["impact"] in ("serious", "critical")]
    assert not [(fault["id"], node["html"]) for fault in faults for node in fault["nodes"]], name


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()
    page.wait_for_load_state("load")


def start_adding(page, site):
    page.goto(f"{site.url}/admin/knowledge/knowledgebase/add/")
    sign_in(page, "admin@example.com")
    for kind, names in FIELDS_OF.items():
        page.get_by_label(kind, exact=True).check()
        assert [name for name in SOURCE_FIELDS if page.is_visible(f"[name={name}]")] == names


def test_from_an_empty_form_to_a_passing_test(served, page, web_server, tmp_path):
    confluence, may_answer = StandIn(web_server), threading.Event()
    benefits = confluence.add("Benefits: <b>UK</b>, US", "<p>You get 25 days.</p>")
    confluence.add("Parental leave", parent=benefits)
    confluence.add("Laptops")
    start_adding(page, served)
    page.get_by_label("Confluence", exact=True).check()
    typed = {"name": "People", "source_url": confluence.url, **confluence.settings}
    for name, value in {**typed, "source_token": confluence.token}.items():
        page.fill(f"[name={name}]", value)
    look(page, "add")

    press(page, "Test it")
    expect(page.get_by_text("It works.")).to_be_in_viewport()
    assert {name: page.input_value(f"[name={name}]") for name in typed} == typed
    assert confluence.token not in page.content()
    look(page, "tested")
    confluence.interfere = lambda request: may_answer.wait(120) and None
    with page.expect_navigation():
        page.press("[name=name]", "Enter")

    status = page.locator("#status")
    expect(status).to_contain_text("Syncing", **PATIENCE)
    page.fill("[name=timezone]", "Europe/Lon")
    look(page, "syncing")
    may_answer.set()
    expect(status).to_contain_text("Kebivo has read 4 notes.", **PATIENCE)
    page.get_by_role("button", name="Audit now").click()
    expect(status).to_contain_text("Last audited", **PATIENCE)
    confluence.is_expired = True
    page.get_by_role("button", name="Sync now").click()
    expect(status).to_contain_text("Failed", **PATIENCE)
    assert page.input_value("[name=timezone]") == "Europe/Lon"
    look(page, "failed")

    page.click("text=Choose owners")
    page.locator(".k-node", has_text="Benefits").first.locator("select").select_option(label="hr")
    press(page, "Save these owners")
    expect(page.locator(".k-node", has_text="Parental leave").locator("option:checked")).to_have_text("hr (from above)")
    look(page, "owners")
    for name, path in {"home": "", "list": "knowledge/knowledgebase/"}.items():
        page.goto(f"{served.url}/admin/{path}")
        look(page, name)

    confluence.is_expired = False
    agent = web_server(lambda request: (200, {"text": "You get 25 days."}))
    served.apply(agents=[{"name": "support", "endpoint": {"type": "http", "url": agent.url, "reply": "text"}}])
    page.goto(f"{served.url}/admin/audit/behaviourtest/")
    page.locator("a[href*='/add/']").first.click()
    for name, value in {"name": "Days of leave", "question": "How many days?", "must_contain": "25 days"}.items():
        page.fill(f"[name={name}]", value)
    page.select_option("[name=knowledge_base]", label="People")
    look(page, "write")
    press(page, "Save")
    look(page, "written")
    page.get_by_role("button", name="Audit now").click()
    expect(page.get_by_text("Passed on")).to_be_visible(**PATIENCE)
    look(page, "passed")
    assert not page.errors
    assert confluence.token not in served.log

    served.run("backup", tmp_path / "backup")
    with Site(tmp_path / "restored") as restored:
        restored.run("restore", tmp_path / "backup")
        assert "Behaviour tests: 1 of 1 pass" in restored.run("audit_kb", "People", status=None).stdout


def test_it_works_without_scripts(served, page, web_server, tmp_path):
    host = GitHost(tmp_path / "wiki", web_server).write({"pay/uk/a.md": FRESH, "kit/b.md": FRESH}).commit()
    page = page.context.browser.new_context(java_script_enabled=False).new_page()
    start_adding(page, served)
    page.get_by_label("Git repository").check()
    page.fill("[name=name]", "Wiki")
    page.fill("[name=source_url]", host.url)

    press(page, "Test it")
    assert "Found the repository" in page.inner_text("#source-test")
    press(page, "Save")
    reload_until(page, "has read 2 notes", within="#status")
    page.click("text=Choose owners")
    page.get_by_label("Team of pay", exact=True).select_option(label="it")
    press(page, "Save these owners")

    assert "Saved 1 change." in page.inner_text("body")
    assert served.python("print(Note.objects.get(path='pay/uk/a.md').team)") == "it"
