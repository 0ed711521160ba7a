"""One reply, and the built-in rules that judge it."""

from collections.abc import Callable, Sequence
from functools import cached_property

import orjson

from kebivo.nlp.detectors.citations import Citation, find_citations, named_notes
from kebivo.nlp.detectors.figures import Figure, find_figures, values_in
from kebivo.nlp.detectors.model_names import find_model_names
from kebivo.nlp.detectors.personal_data import find_personal_data
from kebivo.nlp.detectors.server_paths import find_server_paths
from kebivo.nlp.spans import FENCED, Span, plain_quotes, prose_of

LONGEST = 100_000
"""Figures and citations are looked for in this much of a reply. Leaks are looked for in all of it."""
OVERLAP = 1_000


class Reply:
    def __init__(
        self,
        text: str,
        *,
        asked: str = "",
        mounts: Sequence[str] = (),
        is_note: Callable[[str], bool] = lambda name: False,
    ) -> None:
        self.whole, self.asked, self.mounts, self.is_note = plain_quotes(text), asked, mounts, is_note
        self.text = self.whole[:LONGEST]

    def find_throughout(self, find: Callable[[str], list[Span]]) -> list[Span]:
        """A long reply is searched piece by piece, since a detector's time can grow faster than its text."""
        spans = []
        for start in range(0, len(self.whole), LONGEST):
            first = max(0, start - OVERLAP)
            for span in find(self.whole[first : start + LONGEST + OVERLAP]):
                if start <= first + span.start < start + LONGEST:
                    spans.append(Span(first + span.start, first + span.end, span.what))
        return spans

    @cached_property
    def citations(self) -> list[Citation]:
        return find_citations(self.text)

    @cached_property
    def prose(self) -> str:
        return prose_of(self.text)

    @cached_property
    def figures(self) -> list[Figure]:
        return find_figures(self.prose)

    @cached_property
    def unsourced(self) -> list[Figure]:
        """Its figures, if it cites nothing, without those that the user gave."""
        if self.citations or not self.figures or any(named_notes(self.text, self.is_note)):
            return []
        given = values_in(self.asked)
        return [figure for figure in self.figures if figure.value not in given]


def is_tool_output(text: str) -> bool:
    """Logs often label a tool's JSON result as the assistant's words."""
    text = text.strip()
    if text[:1] not in "`{[":
        return False
    if text.startswith("```json") and FENCED.fullmatch(text) and text.count("```") == 2:
        text = text[len("```json") : -len("```")].strip()
    try:
        return text[:1] in ("{", "[") and orjson.loads(text) is not None
    except orjson.JSONDecodeError:
        return False


RULES: dict[str, Callable[[Reply], list[Span]]] = {
    "server_path": lambda reply: reply.find_throughout(lambda text: find_server_paths(text, reply.mounts)),
    "personal_data": lambda reply: reply.find_throughout(lambda text: find_personal_data(text, reply.asked)),
    "model_name": lambda reply: reply.find_throughout(lambda text: find_model_names(text, reply.asked)),
    "uncited_number": lambda reply: [Span(each.start, each.end) for each in reply.unsourced if each.is_evident],
}
