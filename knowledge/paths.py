"""Paths inside a knowledge base. They always start at its root, and use forward slashes."""

import posixpath
import re
from itertools import accumulate


def path_key(path: str) -> str:
    """The same for every spelling of a folder."""
    key = path.removeprefix("./").strip("/").casefold()
    return "" if key == "." else key


def is_under(path: str, folder: str) -> bool:
    key = path_key(folder)
    return not key or f"{path.casefold()}/".startswith(f"{key}/")


def keys_over(path: str, *, holds_pages: bool) -> list[str]:
    """The keys of every folder that the path is under, for looking among many. A page is under its own name too."""
    key = path.casefold()
    keys = ["", *accumulate(key.split("/"), lambda above, name: f"{above}/{name}")]
    return [*keys, posixpath.splitext(key)[0]] if holds_pages else keys


def without_notion_ids(folder: str) -> str:
    return re.sub(r" [0-9a-f]{32}\b", "", folder)


def belongs_to(path: str, folder: str, *, holds_pages: bool) -> bool:
    """Among pages, `Benefits` means the page of that name as well as those under it.

    So does its name in a Notion export, which is how 0.8.0 knew it.
    """
    if not holds_pages:
        return is_under(path, folder)
    page = without_notion_ids(folder)
    return is_under(path, page) or is_under(posixpath.splitext(path)[0], page)
