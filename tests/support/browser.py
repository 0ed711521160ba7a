"""Chromium, driven by Playwright."""

import os
import shutil
from contextlib import contextmanager

import pytest
from django.db import connections
from playwright.sync_api import sync_playwright

from tests.support.cast import PASSWORD
from tests.support.servers import wait_for

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def find_chromium():
    names = [os.environ.get("KEBIVO_TEST_CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def open_page(**options):
    """A page whose `errors` collects what the browser's console reports."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=QUIET)
        page = browser.new_context(**{"viewport": {"width": 1360, "height": 900}, **options}).new_page()
        page.errors = []
        page.on("pageerror", lambda error: page.errors.append(str(error)))
        page.on("console", lambda line: line.type == "error" and page.errors.append(f"{line.text} {line.location}"))
        try:
            yield page
        finally:
            browser.close()


def sign_in(page, email, password=PASSWORD):
    """Fills in the sign-in form that the page shows."""
    page.fill("[name=username]", email)
    page.fill("[name=password]", password)
    with page.expect_navigation():
        page.press("[name=password]", "Enter")


def reload_until(page, text, within="body"):
    def shows():
        page.reload()
        # Without a pause, the browser and the server would take the cores from the worker.
        return text in page.inner_text(within) or page.wait_for_timeout(700)

    wait_for(shows, text)


def unfold(page):
    """Opens the actions that an item's page folds away under its next step."""
    if page.get_attribute("#other-actions", "open") is None:
        page.click("#other-actions > summary")


@pytest.fixture
def page(monkeypatch):
    if not find_chromium():
        pytest.skip("Chromium isn't on PATH; install it or set KEBIVO_TEST_CHROMIUM.")
    # Playwright keeps an event loop in this thread, which Django would take for async code.
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
    with open_page() as page:
        yield page
        connections.close_all()  # Django keeps other connections within that loop, which nothing else would close
