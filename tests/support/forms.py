"""The forms on a page, as a browser would send them."""

from collections import defaultdict
from dataclasses import dataclass, field
from html.parser import HTMLParser
from urllib.parse import urljoin


@dataclass
class Form:
    url: str
    fields: dict = field(default_factory=dict)
    options: dict = field(default_factory=dict)
    """For each list or set of tick boxes, the values that it offers."""
    buttons: list = field(default_factory=list)
    """What each button adds to the fields."""


class _Reader(HTMLParser):
    def __init__(self, url):
        super().__init__()
        self.url, self.forms, self.form, self.select, self.textarea = url, [], None, None, None
        self.outside = defaultdict(list)
        """For a form's id, the buttons that stand outside it."""

    def handle_starttag(self, tag, attributes):
        attrs = dict(attributes)
        name, value = attrs.get("name"), attrs.get("value") or ""
        if tag == "form" and attrs.get("method") == "post":
            self.form = Form(urljoin(self.url, attrs.get("action") or ""))
            self.form.buttons = self.outside[attrs["id"]] if "id" in attrs else []
            self.forms.append(self.form)
        elif tag == "button" and "form" in attrs and name:
            self.outside[attrs["form"]].append({name: value})
        elif self.form is None or "disabled" in attrs:
            return
        elif (tag == "button" and attrs.get("type") != "button") or attrs.get("type") == "submit":
            self.form.buttons.append({name: value} if name else {})
        elif tag == "input" and attrs.get("type") in ("checkbox", "radio"):
            if name:
                self._offer(name, value or "on", is_chosen="checked" in attrs)
        elif tag == "option" and value:
            self._offer(self.select, value, is_chosen="selected" in attrs)
        elif tag == "select":
            self.select = name
        elif tag == "textarea":
            self.textarea, self.form.fields[name] = name, [""]
        elif tag == "input" and name:
            self.form.fields.setdefault(name, []).append(value)

    def _offer(self, name, value, *, is_chosen):
        self.form.options.setdefault(name, []).append(value)
        if is_chosen:
            self.form.fields.setdefault(name, []).append(value)

    def handle_data(self, data):
        if self.textarea:
            self.form.fields[self.textarea][0] += data.removeprefix("\n")

    def handle_endtag(self, tag):
        if tag == "form":
            self.form = None
        elif tag == "textarea":
            self.textarea = None


def forms_on(reply):
    return forms_in(reply.text, reply.wsgi_request.get_full_path())


def forms_in(html, url):
    """Those that are posted, except the one that signs out."""
    reader = _Reader(url)
    reader.feed(html)
    return [form for form in reader.forms if "logout" not in form.url]
