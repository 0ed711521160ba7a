"""The redirects that a site's host serves: Netlify's, Cloudflare Pages' and Vercel's."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from knowledge.sites.configs import BadConfig, items, mapping, parse_config, string
from knowledge.sites.tree import Tree

_LISTS = (
    ("netlify.toml", "redirects", "from"),
    ("vercel.json", "redirects", "source"),
    ("vercel.json", "rewrites", "source"),
)


def redirected_addresses(tree: Tree, folders: Iterable[str]) -> Iterator[str]:
    for folder in dict.fromkeys(folders):
        for line in tree.text(folder, "_redirects").splitlines():
            words = line.split()
            if words and words[0].startswith("/") and "404" not in words:
                yield words[0]
        for name, key, field in _LISTS:
            with suppress(BadConfig):  # the host would serve none of them either
                rules = map(mapping, items(parse_config(name, tree.text(folder, name)).get(key)))
                addresses = (string(rule.get(field)) for rule in rules if rule.get("status") != 404)
                yield from (address for address in addresses if address.startswith("/"))
