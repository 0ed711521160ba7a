"""Where a note's links lead, worked out apart from Kebivo, to check what it says of them."""

import posixpath
import re
from urllib.parse import unquote

from tests.rehearsal import texts

LINK = re.compile(r"""\]\(\s*(?:\{%\s*\w+\s+["']([^"']+)["']|([^)\s{]+))|\[\[([^\]|]+)|href=["']([^"'{]+)""")
RENAMES = re.compile(r"^(permalink|slug|aliases|redirect_from):(.*(?:\n\s*-.*)*)", re.M)


def targets_in(text):
    targets = ["".join(groups) for groups in LINK.findall(text)]
    return [target for target in targets if not re.match(r"[a-z][a-z0-9+.-]*:|//", target, re.I)]


def _key(path):
    path = re.sub(r"\.(md|markdown|mdx|html)$", "", path.lower().strip("/"))
    return re.sub(r"(^|/)(index|readme)$", "", path)


def other_names(text):
    front_matter = texts.FRONT_MATTER.match(text)
    lists = [value for _, value in RENAMES.findall(front_matter[1])] if front_matter else []
    return [name for value in lists for name in re.findall(r"[\w/][\w./-]*", value)]


def resolve(target, source, files):
    """The path that a link leads to, or None. `files` has each file's text, which is empty unless it is a note."""
    address = unquote(re.split(r"[#?]", target)[0]).strip()
    if not address:
        return source
    near = [posixpath.normpath(posixpath.join(base, address)) for base in (posixpath.dirname(source), _key(source))]
    paths = {_key(path): path for path in files}
    for key in map(_key, [*near, address]):
        if key in paths:
            return paths[key]
    key = _key(address)
    by_ending = (path for known, path in paths.items() if known.endswith(f"/{key}"))
    by_name = (path for path, text in files.items() if key in map(_key, other_names(text)))
    return next(by_ending, None) or next(by_name, None)


def is_broken(target, source, files):
    if not (path := resolve(target, source, files)):
        return True
    anchor = "".join(texts.words(unquote(target.partition("#")[2])))
    names = re.findall(r"""^\s*#+ (.*)|\{:? ?#([\w-]+)|(?:id|name)=["']([^"']+)""", files[path], re.M)
    known = {"".join(texts.words(texts.plain("".join(name)))) for name in names}
    known |= {"".join(texts.words(each)) for each in re.findall(r"\{:? ?#([\w-]+)", files[path])}
    return bool(anchor) and anchor not in known and anchor.rstrip("0123456789") not in known


def links_to(path, files):
    """Each link from another note, as (that note, its target)."""
    name = posixpath.basename(_key(path))
    found = [(source, each) for source, text in files.items() for each in targets_in(text) if name in each.lower()]
    return [(source, each) for source, each in found if source != path and resolve(each, source, files) == path]
