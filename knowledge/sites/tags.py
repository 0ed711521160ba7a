"""Reads a link's target that a template makes, such as `{{< ref "a.md" >}}` or `{{ '/a/' | relative_url }}`."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from knowledge.sites.configs import string

_SITE_ADDRESS = re.compile(r"\{\{-?\s*\.?site\.(?:baseurl|url|github\.url)\s*-?\}\}", re.I)
_SETTING = re.compile(r"\{\{-?\s*site\.(\w+)\s*-?\}\}")
_OUTSIDE = re.compile(r"""\{\{-?\s*["'](https?://[^"']*)""")
_FILTERED = re.compile(
    r"""\{\{-?\s*["']([^"']*)["']\s*((?:\|\s*(?:(?:relative_|absolute_)?url|prepend:\s*site\.(?:base)?url)\s*)+)-?\}\}"""
)
# A tag with one argument, which may be quoted or named.
_TAG = re.compile(
    r"""\{(?:\{[<%]|%-?)\s*([\w-]+)\s+(?:path=)?(?:["'`]([^"'`]*)["'`]|([^\s"'`%>]+))\s*(?:[>%]\}|-?%)\}"""
)


class Tagged(NamedTuple):
    tag: str
    """Empty where the template only puts the site's address first."""
    target: str


def read_template(target: str, *, base: str, settings: Mapping[str, Any]) -> Tagged | None:
    """None if it depends on anything but its own words, the site's address and the config's plain settings."""
    if outside := _OUTSIDE.match(target):
        return Tagged("", outside[1])
    target = target.replace("\\#", "#")  # Markdown reads the template's output, escapes and all
    without_address = _SITE_ADDRESS.sub("", target)
    rest = _SETTING.sub(lambda setting: string(settings.get(setting[1])) or setting[0], without_address)
    tag = ""
    if found := _TAG.match(rest):
        tag, rest = found[1], (found[2] or found[3] or "") + rest[found.end() :]
    elif found := _FILTERED.match(rest):
        # Eleventy's `url` leaves a relative address alone. Jekyll's filters put the base before any.
        is_relative = found[2].strip("| ") == "url" and not found[1].startswith("/")
        rest = (found[1] if is_relative else f"{base}/{found[1].lstrip('/')}") + rest[found.end() :]
    elif without_address != target:
        rest = f"{base}/{rest.lstrip('/')}"
    return None if "{" in rest else Tagged(tag, rest)
