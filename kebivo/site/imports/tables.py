"""A table of conversations, with the columns that a person chose, as the records that a transcript is read from."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from audit.conversations.formats.columns import Columns, TableRow, columns_of, squashed
from audit.conversations.formats.rows import SPEAKERS
from kebivo.lib.dates import AmbiguousDate, NotADate, parse_moment
from kebivo.site.imports.guessing import table_rows
from kebivo.site.imports.values import FIELDS, PAIRS, TURNS, Choices, Preview

MOST_SPEAKERS = 30


def table_records(data: bytes, choices: Choices, preview: Preview) -> Iterator[tuple[int, TableRow]]:
    """Names the rows that can't be read in the preview."""
    columns, first = _columns(choices, preview.headings), next(iter(FIELDS[choices.kind]))
    dated = [heading for name in ("time", "date") for heading in columns.headings.get(name, ())]
    unknown: Counter[str] = Counter()
    for row in table_rows(data, choices.columns[first], choices.encoding):
        if row.problem:
            preview.left_out += 1
            preview.problems.append(f"Line {row.line}: {row.problem}")
            continue
        if choices.kind == PAIRS and (cause := _half_missing(row.values, choices)):
            preview.left_out += 1
            preview.problems.append(f"Line {row.line}: {cause}")
        record = TableRow(row.values)
        record.chosen = columns
        for heading in dated if choices.day_first is not None else ():
            record[heading] = _unambiguous(record.get(heading), bool(choices.day_first))
        if choices.kind == TURNS and (speaker := _unknown_speaker(record, columns)):
            unknown[speaker] += 1
            if choices.speaker:
                record[choices.columns["role"]] = "assistant" if speaker == choices.speaker else "user"
        yield row.line, record
    preview.speakers = [name for name, _ in unknown.most_common(MOST_SPEAKERS)]


def _unknown_speaker(record: TableRow, columns: Columns) -> str:
    cells = [str(record.get(heading) or "").strip() for heading in columns.headings["role"]]
    is_known = any(squashed(cell) in SPEAKERS for cell in cells)
    return "" if is_known or not cells[0].isprintable() else cells[0][:100]


def _half_missing(cells: dict[str, object], choices: Choices) -> str:
    """Such a row is still read, for its rating or a person's answer."""
    missing = [name for name in ("question", "answer") if not str(cells.get(choices.columns[name]) or "").strip()]
    return f"it has no {missing[0]}" if missing else ""


def _columns(choices: Choices, headings: list[str]) -> Columns:
    """Where the choice is the usual one, what goes with it stays, as a date does beside a time of day."""
    usual = columns_of(tuple(headings))
    found = dict(usual.headings) if usual and usual.has_pairs == (choices.kind == PAIRS) else {}
    if choices.columns["time"] not in found.get("time", ()):
        found.pop("date", None)
    for name, heading in choices.columns.items():
        if found.get(name, ())[:1] != (heading,):
            found[name] = (heading,) if heading else ()
    return Columns({name: given for name, given in found.items() if given})


def _unambiguous(cell: object, day_first: bool) -> object:
    with suppress(NotADate):
        try:
            parse_moment(str(cell))
        except AmbiguousDate:
            moment = parse_moment(str(cell), day_first=day_first)
            return moment.isoformat() if ":" in str(cell) else moment.date().isoformat()
    return cell
