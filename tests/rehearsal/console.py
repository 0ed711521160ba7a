"""One person's browser: it signs in, opens pages and presses buttons, over HTTP."""

from urllib.parse import urljoin, urlsplit

import requests
from bs4 import BeautifulSoup

from tests.support.forms import forms_in

PASSWORD = "a month of rehearsal"
REFUSED = 422
"""A form comes back, and says why."""


def text_of(element):
    return " ".join(element.get_text().split()) if element else ""


class Page:
    def __init__(self, reply):
        if reply.status_code != REFUSED:
            reply.raise_for_status()
        self.url, self.html = reply.url, reply.text
        self.path = urlsplit(reply.url).path
        soup = BeautifulSoup(self.html, "lxml")
        self.body = soup.select_one("#content") or soup
        self.refusal = " ".join(text_of(each) for each in soup.select(".errorlist, .errornote, [class*=bg-red-100]"))

    def texts(self, selector):
        return [text_of(element) for element in self.body.select(selector)]

    def text(self, selector):
        return text_of(self.body.select_one(selector))

    def links(self, selector):
        return list(dict.fromkeys(link["href"] for link in self.body.select(selector)))

    def offers(self, button):
        return bool(self.body.select_one(f'button[name="do"][value="{button}"]'))

    def form(self, button=None, with_field=None):
        forms = [form for form in forms_in(self.html, self.url) if with_field is None or with_field in form.fields]
        return next(form for form in forms if button is None or {"do": button} in form.buttons)


class Console:
    def __init__(self, url, email):
        self.url, self.email, self.session = url, email, requests.Session()
        # The server drops a kept connection whenever its clock jumps.
        self.session.headers["Connection"] = "close"

    def open(self, path):
        page = Page(self.session.get(urljoin(self.url, path), timeout=120))
        if page.path.endswith("/login/"):
            page = self.send(page, username=self.email, password=PASSWORD)
            if page.path.endswith("/login/"):
                raise RuntimeError(f"{self.email} could not sign in.")
        return page

    def find(self, path):
        """None for an item that is no longer theirs."""
        try:
            page = self.open(path)
        except requests.HTTPError as error:
            if error.response.status_code in (403, 404):
                return None
            raise
        return page if page.path == urlsplit(path).path else None

    def send(self, page, button=None, *, to=None, with_field=None, **typed):
        form = page.form(button, with_field)
        fields = form.fields | typed | ({"do": button} if button and not to else {})
        return Page(self.session.post(urljoin(self.url, to or form.url), data=fields, timeout=120))
