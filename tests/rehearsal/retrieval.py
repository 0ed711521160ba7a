"""The agent's own search: BM25 in SQLite's FTS5, over a copy of the notes."""

import math
import re
import sqlite3
import threading
from functools import lru_cache
from typing import NamedTuple

from tests.rehearsal import texts

PASSAGE_WORDS, REPLY_SENTENCES = 90, 4
WEAK_MATCH = 0.45
"""The agent declines when its best passage has less than this share of the question's words, weighted by rarity."""


class Match(NamedTuple):
    path: str
    passage: str
    sentences: str
    strength: float


@lru_cache(maxsize=4096)
def passages_of(note):
    """(heading, text) for each few paragraphs."""
    title = re.search(r"^(?:title:|#) (.*)", note, re.M)
    passages, heading, is_new = [], "", True
    body = re.sub(r"^(#+ .*)$", r"\n\1\n", texts.FRONT_MATTER.sub("", note), flags=re.M)
    for block in re.split(r"\n\s*\n|\n\s*(?:[-*]|\d+\.) ", body):
        text = texts.plain(re.sub(r"^\s*(#+|[-*>]|\d+\.) ", "", block.strip()))
        if re.match(r"#+ ", block.strip()):
            heading, is_new = text, True
        elif texts.words(text):
            text += "" if text[-1] in ".!?:" else "."
            if is_new or len(f"{passages[-1][1]} {text}".split()) > PASSAGE_WORDS:
                passages.append((f"{title[1] if title else ''} {heading}", text))
            else:
                passages[-1] = (passages[-1][0], f"{passages[-1][1]} {text}")
            is_new = False
    return passages


class Index:
    def __init__(self, notes):
        self.notes, self._lock = dict(notes), threading.Lock()
        self._database = sqlite3.connect(":memory:", check_same_thread=False)
        self._database.execute("CREATE VIRTUAL TABLE p USING fts5(path UNINDEXED, heading, text, tokenize=porter)")
        rows = [(path, *passage) for path, note in sorted(notes.items()) for passage in passages_of(note)]
        self._database.executemany("INSERT INTO p VALUES (?, ?, ?)", rows)
        self._size = len(rows)

    def _select(self, columns, words, rest=""):
        query = " OR ".join(f'"{word}"' for word in words)
        with self._lock:
            return self._database.execute(f"SELECT {columns} FROM p WHERE p MATCH ? {rest}", [query]).fetchall()

    def search(self, question, limit=1):
        if not (words := texts.key_words(question)):
            return []
        having = {word: {row for (row,) in self._select("rowid", [word])} for word in words}
        rarity = {word: math.log(1 + self._size / max(len(rows), 3)) for word, rows in having.items()}
        matches = []
        for row, path, text in self._select("rowid, path, text", words, f"ORDER BY bm25(p, 0, 2, 1) LIMIT {limit}"):
            strength = sum(rarity[word] for word in words if row in having[word]) / sum(rarity.values())
            matches.append(Match(path, text, _best_sentences(text, rarity), strength))
        return matches

    def answer(self, question):
        """None where the agent would decline."""
        return next((match for match in self.search(question) if match.strength >= WEAK_MATCH), None)


def _best_sentences(passage, rarity):
    def worth(run):
        stems = {word[:5] for word in texts.words(run)}
        return sum(weight for word, weight in rarity.items() if word[:5] in stems)

    parts = texts.sentences(passage)
    starts = range(max(1, len(parts) - REPLY_SENTENCES + 1))
    return max((" ".join(parts[start : start + REPLY_SENTENCES]) for start in starts), key=worth)
