"""What the notes say that bears on a reply. No note is opened until a reply needs it."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache

from audit.checks.note_paths import NotePaths
from kebivo.nlp.detectors.contacts import contacts_in, paths_in
from kebivo.nlp.detectors.evidence import Numbers, numbers_in

REMEMBERED_NOTES = 2_000


class NoteContents:
    def __init__(self, paths: NotePaths) -> None:
        self.paths, self.documents = paths, paths.documents
        self._numbers_of: Callable[[str], Numbers] = lru_cache(REMEMBERED_NOTES)(self._read_numbers)

    def is_published(self, name: str) -> bool:
        """Whether a live note gives this contact or path. Kebivo's own reports are no notes."""
        return name in self._published

    @cached_property
    def _published(self) -> set[str]:
        published: set[str] = set()
        for path, facts in self.documents.facts.items():
            if facts.is_live and (text := self.documents.text_of(path)):
                published.update(contacts_in(text), paths_in(text, self.paths.mounts))
        return published

    def numbers_at(self, sources: Iterable[str]) -> Iterator[Numbers]:
        """Of the notes that these paths and addresses mean."""
        return (self._numbers_of(path) for path in map(self.note_at, sources) if path)

    def note_at(self, source: str) -> str | None:
        """None for a path or an address that may mean several."""
        name = source.partition("#")[0].strip().removeprefix("file://")
        found = self.paths.notes_named(name) if name else []
        if not found and "://" in name:
            return self._by_address.get(name.partition("?")[0].rstrip(".,;:!").rstrip("/"))
        return found[0] if len(found) == 1 and found[0] in self.documents.notes else None

    @cached_property
    def _by_address(self) -> dict[str, str]:
        """Where a folder or a repository is published as a site."""
        return {self.documents.original_of(path).address.rstrip("/"): path for path in self.documents.notes}

    def _read_numbers(self, path: str) -> Numbers:
        return numbers_in(self.documents.text_of(path) or "", is_prose=True)
