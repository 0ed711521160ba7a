"""Where the sentences that a finding quotes stand in their notes, as those were last read."""

from typing import Any

from audit.checks.answers.flags import KEPT
from audit.models import Finding
from kebivo.core.models import User
from kebivo.nlp.detectors.personal_data import masked
from kebivo.nlp.normalisation import words_in
from knowledge.formats.markdown.blocks import blocks_of
from knowledge.formats.markdown.dialects import as_quoted
from knowledge.models import Note
from knowledge.note_pages import place_name
from knowledge.search.chunking import stored_text_of


def sides_of(finding: Finding, user: User) -> list[dict[str, Any]]:
    """A conflict's quotes. Of a note that this person may not see, there is only the sentence."""
    quotes = [quote | {"text": as_quoted(quote["text"])} for quote in finding.details.get("quotes", ())]
    notes = finding.knowledge_base.notes.visible_to(user).filter(path__in=[quote["path"] for quote in quotes])
    by_path = {note.path: note for note in notes}
    return [quote | _about(by_path[quote["path"]], quote) if quote["path"] in by_path else quote for quote in quotes]


def _about(note: Note, quote: dict[str, Any]) -> dict[str, Any]:
    earlier = [block for block in blocks_of(stored_text_of(note)) if block.line <= quote["line"]]
    heading = " › ".join(earlier[-1].headings) if earlier else ""
    return {"note": note, "heading": place_name(note.title, heading)}


def has_note_changed(finding: Finding) -> bool:
    """Whether the sentence that a wrong answer contradicted is gone from its note, or the note from its place."""
    if not (sentence := finding.details.get("note")):
        return False
    if (note := finding.knowledge_base.notes.filter(path=finding.places[0]["path"]).first()) is None:
        return finding.knowledge_base.indexed_at is not None
    texts = [block.text for block in blocks_of(stored_text_of(note))]
    words = words_in(sentence)
    if len(sentence) == KEPT:  # it may have been cut within a word
        words = words.rstrip()
    return words not in words_in(" ".join(texts)) and words not in words_in(" ".join(map(masked, texts)))
