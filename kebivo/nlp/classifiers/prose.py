"""The sentences that a turn says in its own voice, without its code, data, addresses, citations and Markdown."""

import re

from kebivo.nlp.spans import FENCED, URL, plain_quotes

HEAD, TAIL = 8000, 4000
"""Characters read at each end of a long text. An admission opens a reply or closes it, and is seldom deep inside."""
LONGEST_SENTENCE = 500

_CODE = re.compile(r"`[^`\n]{1,500}`")
_LINK = re.compile(r"!?\[([^\[\]\n]{0,300})\]\([^()\s]{0,2000}\)")
_FILE = r"(?<![\w./-])[\w./-]{1,300}\.(?:mdx?|markdown|rst|adoc|txt|html?|pdf|docx?)\b(?:#[\w-]{1,100})?"
_REFERENCE = rf"(?>{_LINK.pattern}|\[\[[^\[\]\n]{{1,300}}\]\]|https?://[^\s<>)\]]{{1,2000}}|`?{_FILE}`?)"
_REFERENCES = rf"{_REFERENCE}(?:[,;]? (?:and )?{_REFERENCE}){{0,20}}+"
_SOURCE = r"[*_]{0,2}(?:sources?|references?|citations?)[*_]{0,2}:[*_]{0,2}"
# An aside or a sentence that only names a source. The encoder takes a bare title or path for "look there instead".
_CITATION = re.compile(
    rf"(?<!\])[(\[](?:{_SOURCE} ?+(?!no\b|none\b|not\b|I\b)(?:{_REFERENCE}|[^()\[\]\n]){{1,300}}+"
    rf"|(?:see )?{_REFERENCES})[)\]](?![(\]])"
    rf"|(?:^ ?(?:[-+*•] |\d{{1,3}}[.)] |\[\d{{1,3}}\]:? )?|(?<=[.!?] ))"
    rf"(?:(?:{_SOURCE} ?|see (?:also )?)?{_REFERENCES}(?: for (?:more|details)\b[\w ]{{0,15}})?"
    rf"(?:\.(?= )|\.? ?$)|{_SOURCE} ?$)",
    re.I | re.M,
)
_MARKUP = re.compile(
    r"\*+|(?<!\w)_+|(?<!_)_++(?!\w)|\[\^?\d{1,3}\]|</?[a-z]{1,10} ?/?>|^[ \t]*+(?:[-+•]|#{1,6}|\d{1,3}[.)])[ \t]", re.M
)
# A quotation, a line of JSON or XML, a comment, or a statement of a program.
_NOT_ITS_VOICE = re.compile(
    r"""^[ \t]*+(?:>|//|<[\w?!/]|[{}\]]|\[\s*+[{\["]|"[^"\n]{1,80}" ?:|[\w.]{1,80}(?:\(| ?= )).*|^.*[{}];?[ \t]*+$""",
    re.M,
)
# A reply that is all JSON, in which a list's strings would look like quoted speech.
_JSON = re.compile(r'\s*+(?:\{\s*+"|\[\s*+["{\[]).*[}\]]\s*+', re.S)
_SENTENCE_END = re.compile(
    r"""\s*\n\s*|(?:(?<=[.!?])|(?<=[.!?]["')]))(?<!\b[ap]\.m\.)(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\b[DM]r\.)(?<!\bU\.S\.) """
)
_SPACES = re.compile(r"[^\S\n]+")
_LETTER = re.compile(r"[^\W\d_]")
_NO_CHARACTER = re.compile("[\ud800-\udfff\0]")


def sentences_of(text: str) -> list[str]:
    text = plain_quotes(_ends_of(FENCED.sub("\n", text) if "```" in text or "~~~" in text else text))
    if _JSON.fullmatch(text):
        return []
    text = _SPACES.sub(" ", _NO_CHARACTER.sub(" ", text).replace("\r", "\n"))
    text = without_citations(text)
    text = _CODE.sub(_name_or_code, URL.sub("link", _LINK.sub(r"\1", text)))
    text = _NOT_ITS_VOICE.sub("", _MARKUP.sub("", text))
    sentences = (piece.strip() for sentence in _SENTENCE_END.split(text) for piece in _pieces_of(sentence))
    return [sentence for sentence in sentences if _LETTER.search(sentence)]


def without_citations(text: str) -> str:
    """Where a pointer is all that was said, it stays."""
    rest = _CITATION.sub("", text)
    return rest if any(map(str.isalnum, rest)) else text


def _ends_of(text: str) -> str:
    return text if len(text) <= HEAD + TAIL else f"{text[:HEAD]}\n{text[-TAIL:]}"


def _name_or_code(found: re.Match[str]) -> str:
    """A name is part of its sentence. Anything longer may be a message, which isn't the speaker's."""
    return "code" if " " in found[0] else found[0].strip("`")


def _pieces_of(sentence: str) -> list[str]:
    return [sentence[start : start + LONGEST_SENTENCE] for start in range(0, len(sentence), LONGEST_SENTENCE)]
