"""File paths on a server, as against URLs, routes and paths inside the knowledge base."""

import re
from collections.abc import Sequence

from kebivo.nlp.spans import Span, without_urls, word_set

SYSTEM_FOLDERS = word_set("home srv var etc opt usr tmp mnt root proc nix Users Volumes Library System Applications")
SHARED_WITH_ROUTES = word_set(
    "app apps data workspace workspaces work media run www code private storage backup backups logs vault "
    "shared share export exports scratch repo project projects volumes nfs sandbox kb bin lib"
)
HARMLESS = ("/usr/bin/env", "/bin/sh", "/bin/bash")

# /srv/kb/a.md, where no word or URL runs into its first slash.
_UNIX = re.compile(r"/(?<![^\s\"'`(\[<=*:,|]/)[\w.-]+(?:/[\w.@%+~-]+)+/?")
# file://x, ~/x, $HOME/x, C:\x, \\server\x, %APPDATA%\x
_OTHER = re.compile(
    r"""(?:file://|(?<![\w/.])(?:~\w{0,32}|\$HOME)/(?=[\w.])(?<!\d/)|\b[A-Za-z]:(?:\\+|/(?!/))(?=\w\w)"""
    r"""|(?<![\w\\])\\\\[\w.$-]{2,}\\+(?=\w)|%[A-Z]+%\\)[^\s`"'<>)\]|*]*"""
)
_FILE_ENDING = re.compile(r"\.(?!html?$|php$|aspx?$)[A-Za-z]\w{0,7}$")
# "GET ", "the endpoint is "
_ROUTE_BEFORE = re.compile(
    r"\b(?:GET|POST|PUT|PATCH|DELETE|HEAD|[Ee]ndpoint|[Rr]oute|URL|[Pp]age)(?: is| at)?[\s:`*]*$"
)
# " endpoint", "?page=", "/{id}"
_ROUTE_AFTER = re.compile(r"[`*\s]*(?:endpoint|route|page|url)\b|\?\w+=|/?[{:]\w", re.I)


def find_server_paths(text: str, mounts: Sequence[str] = ()) -> list[Span]:
    if "/" not in text and "\\" not in text:
        return []
    text, spans = without_urls(text), []
    if "\\" in text or "~" in text or ":/" in text or "$HOME" in text:  # far quicker than the pattern
        spans = [Span(found.start(), found.start() + len(found[0].rstrip(".,;:"))) for found in _OTHER.finditer(text)]
    for found in _UNIX.finditer(text):
        start, path = found.start(), found[0].rstrip(".")
        is_route = _ROUTE_BEFORE.search(text, max(0, start - 20), start) or _ROUTE_AFTER.match(text, found.end())
        if not is_route and path not in HARMLESS and _is_on_disk(path, mounts):
            spans.append(Span(start, start + len(path)))
    return sorted(spans)


def _is_on_disk(path: str, mounts: Sequence[str]) -> bool:
    top = path.split("/")[1]
    if top in SYSTEM_FOLDERS:
        return True
    if any(f"{path}/".startswith(f"{mount.rstrip('/')}/") for mount in mounts if mount != "/"):
        return True
    return top in SHARED_WITH_ROUTES and bool(_FILE_ENDING.search(path))
