"""A flag for each link that doesn't work, with its likely fix."""

from collections.abc import Iterator
from functools import cache, cached_property

from audit.results import Flag
from kebivo.lib.text import one_line
from knowledge.documents import Documents
from knowledge.formats.markdown.anchors import anchor_key
from knowledge.formats.markdown.body import Body
from knowledge.formats.markdown.front_matter import read_front_matter
from knowledge.links.resolver import Broken, split_target
from knowledge.links.suggestions import Headings, Suggester, missing_path


def link_flags(documents: Documents) -> Iterator[Flag]:
    flagger = _Flagger(documents)
    for path, (_, broken_links) in documents.links.items():
        for link in broken_links:
            yield flagger.missing_anchor(path, link) if link.found else flagger.missing_file(path, link)


class _Flagger:
    """Suggestions are slow, and many links share a fault, so each is worked out once and only when needed."""

    def __init__(self, documents: Documents) -> None:
        self.documents = documents
        self.file_for = cache(lambda name: self._suggester.file_for(name))
        self.headings_of = cache(self._headings_of)

    @cached_property
    def _suggester(self) -> Suggester:
        return Suggester(self.documents.listing.files, self.documents.source.history.renames())

    def _headings_of(self, path: str) -> Headings:
        text = self.documents.text_of(path) or ""
        return Headings(Body(text[read_front_matter(text).end :], first_line=1).headings)

    def missing_anchor(self, path: str, link: Broken) -> Flag:
        name, fragment = split_target(link.target, is_wiki=link.is_wiki)
        heading = self.headings_of(link.found).nearest(fragment)
        fault = f"{link.found} has no {'block' if fragment.startswith('^') else 'heading'} '{fragment[:200]}'."
        suggestion = f"{name}#{heading}" if heading else None
        return _flag("broken_anchor", f"{link.found}#{anchor_key(fragment)}", path, link, fault, suggestion)

    def missing_file(self, path: str, link: Broken) -> Flag:
        name, _ = split_target(link.target, is_wiki=link.is_wiki)
        subject = missing_path(path, name, is_wiki=link.is_wiki)
        suggestion = None if self.file_for(name) == path else self.file_for(name)
        return _flag("broken_link", subject, path, link, f"'{name[:200]}' doesn't exist.", suggestion)


def _flag(code: str, subject: str, path: str, link: Broken, fault: str, suggestion: str | None) -> Flag:
    message = f"Broken link: {fault}"
    if suggestion:
        message += f" Did you mean '{suggestion}'?"
    return Flag(
        code=code,
        subject=subject,
        path=path,
        line=link.line,
        target=link.target[:1000],
        suggestion=suggestion,
        message=one_line(message, 1000),
    )
