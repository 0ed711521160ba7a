"""What a month is played on: notes, the subjects that staff ask about, and who owns what."""

import csv
import io
import json
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

import yaml

from tests.rehearsal import texts

HERE = Path(__file__).resolve().parent
OWN_NOTES = [HERE.parents[1] / "fixtures/story/notes.yaml", HERE / "fixtures/notes.yaml"]
OWN_QUESTIONS = HERE / "fixtures/questions.jsonl"
FALLBACK_TEAM, AGENT_TEAM = "front-desk", "assistant-team"
ENDINGS = (".md", ".markdown", ".mdx")


class BadInput(Exception):
    pass


@dataclass(frozen=True)
class Subject:
    wordings: tuple
    notes: tuple = ()
    """Those that answer it. With an `answer`, where that belongs."""
    quote: str = ""
    answer: str = ""
    """What its owner knows, and no note says yet."""


@dataclass(frozen=True)
class Material:
    folder: Path
    notes: dict
    subjects: list
    owners: dict
    """Teams, by folder."""

    @property
    def writing_teams(self):
        return sorted({self.team_of(path) for path in self.notes})

    @property
    def teams(self):
        return sorted({*self.owners.values(), FALLBACK_TEAM, AGENT_TEAM})

    def team_of(self, path):
        folders = [folder for folder in self.owners if path.startswith(folder)]
        return self.owners[max(folders, key=len)] if folders else FALLBACK_TEAM


def write_own_notes(folder, today):
    for file in OWN_NOTES:
        for path, note in yaml.safe_load(file.read_text()).items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            updated = today - timedelta(note["updated"])
            (folder / path).write_text(f"---\nupdated: {updated:%Y-%m-%d}\n---\n\n{note['text']}")
    return folder


def load(folder, question_files, teams=()):
    """`teams` has FOLDER=TEAM. A top folder that isn't named there is a team of its own."""
    notes = _read_notes(folder)
    subjects = [_subject(row, where, notes) for file in question_files for where, row in _rows(file)]
    if not subjects:
        raise BadInput("The questions' files have no question.")
    owners = {f"{path.partition('/')[0]}/": path.partition("/")[0] for path in notes if "/" in path}
    for choice in teams:
        part, _, team = (each.strip().strip("/") for each in choice.partition("="))
        if not team or not any(path.startswith(f"{part}/") for path in notes):
            raise BadInput(f"--team {choice}: write FOLDER=TEAM, with a folder that has notes.")
        owners[f"{part}/"] = team
    return Material(folder, notes, _without_repeats(subjects), owners)


def _read_notes(folder):
    if not folder.is_dir():
        raise BadInput(f"{folder} is not a folder.")
    notes = {}
    for file in sorted(folder.rglob("*")):
        path = file.relative_to(folder)
        is_hidden = any(part.startswith(".") or part in ("_audit", "node_modules") for part in path.parts)
        if file.suffix.lower() in ENDINGS and file.is_file() and not is_hidden:
            notes[path.as_posix()] = file.read_text("utf-8-sig", errors="replace")
    if not notes:
        raise BadInput(f"{folder} has no Markdown notes.")
    return notes


def _rows(file):
    try:
        text = file.read_text("utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise BadInput(f"{file} can't be read as UTF-8 text: {error}") from None
    if file.suffix.lower() == ".csv":
        reader = csv.DictReader(io.StringIO(text))
        yield from ((f"{file}:{reader.line_num}", row) for row in reader if any(row.values()))
        return
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.strip():
                yield f"{file}:{number}", json.loads(line)
        except ValueError:
            raise BadInput(f"{file}:{number}: this line is not JSON. Give JSON Lines, or a .csv file.") from None


def _texts(row, key, where, *, separator=None):
    value = row.get(key) or []
    if isinstance(value, str):
        value = value.split(separator) if separator else [value]
    if not isinstance(value, list) or not all(isinstance(each, str) for each in value):
        raise BadInput(f"{where}: `{key}` must be text, or a list of texts.")
    return [each.strip() for each in value if each.strip()]


def _subject(row, where, notes):
    if not isinstance(row, dict):
        raise BadInput(f"{where}: this line is not an object with a `question`.")
    row = {key.strip().lower(): value for key, value in row.items() if key}
    wordings = _texts(row, "question", where) + _texts(row, "wordings", where, separator="|")
    paths = _texts(row, "notes", where, separator="|")
    quote, answer = (texts.plain(" ".join(_texts(row, key, where))) for key in ("quote", "answer"))
    if not wordings:
        raise BadInput(f"{where}: there is no `question`.")
    if unknown := [path for path in paths if path not in notes]:
        raise BadInput(f"{where}: the folder has no note {unknown[0]}.")
    if answer and (quote or not paths):
        raise BadInput(f"{where}: an `answer` needs the note where it belongs, and no `quote`.")
    quoted = [path for path in paths if texts.holds(texts.plain(notes[path]), quote)] if quote else paths
    if quote and not quoted:
        raise BadInput(f"{where}: its `quote` is in none of its `notes`.")
    paths.sort(key=lambda path: not (quote and texts.contains(notes[path], quote)))
    return Subject(tuple(" ".join(each.split()) for each in wordings), tuple(paths), quote, answer)


def _without_repeats(subjects):
    """Rows with one quote are wordings of one subject, and a wording belongs to the first subject that has it."""
    merged, seen = {}, set()
    for subject in subjects:
        key = (subject.notes, subject.quote) if subject.quote else subject
        if new := tuple(each for each in dict.fromkeys(subject.wordings) if each not in seen):
            earlier = merged[key].wordings if key in merged else ()
            merged[key] = Subject(earlier + new, subject.notes, subject.quote, subject.answer)
            seen.update(new)
    return list(merged.values())
