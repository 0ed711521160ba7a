"""Plays a company's month against a real Kebivo, and prints how it did. See docs/rehearsal.md."""

import argparse
import json
import signal
import sys
import tempfile
from pathlib import Path

from tests.rehearsal import material, report
from tests.rehearsal.clock import next_monday


def parser():
    parser = argparse.ArgumentParser(prog="python -m tests.rehearsal", description=__doc__)
    add = parser.add_argument
    add("--notes", type=Path, metavar="FOLDER", help="Markdown notes, which are copied and never changed")
    add("--questions", type=Path, nargs="+", action="extend", metavar="FILE", help="JSON Lines or CSV")
    add("--team", action="append", default=[], metavar="FOLDER=TEAM", help="by default each top folder is a team")
    add("--days", type=int, default=28)
    add("--seed", type=int, default=1)
    add("--keep", type=Path, metavar="DIR", help="a new folder for the installation and the reports")
    add("--verbose", action="store_true", help="also print each fault's story and each doubtful item")
    return parser


def check(options):
    if bool(options.notes) != bool(options.questions):
        raise material.BadInput("--notes and --questions go together.")
    if not 1 <= options.days <= 56:
        raise material.BadInput("--days must be from 1 to 56, as spot checks speak for eight weeks.")
    if options.keep and options.keep.exists() and (options.keep.is_file() or any(options.keep.iterdir())):
        raise material.BadInput(f"--keep needs a new or empty folder, and {options.keep} is neither.")
    if options.keep and options.notes and options.keep.resolve().is_relative_to(options.notes.resolve()):
        raise material.BadInput("--keep must lie outside the notes.")


def rehearse(options, scratch):
    check(options)
    start = next_monday()
    notes = options.notes or material.write_own_notes(scratch / "own-notes", start)
    given = material.load(notes, options.questions or [material.OWN_QUESTIONS], options.team)
    folder = (options.keep or scratch / "installation").resolve()
    folder.mkdir(parents=True, exist_ok=True)
    from tests.rehearsal.month import play  # slow to import, so bad input is refused first

    heading = f"{options.days} days, {len(given.notes)} notes, {len(given.subjects)} subjects, seed {options.seed}"

    def on_day(day, diary):
        print(f"Day {day} of {options.days}", end="\r" if sys.stderr.isatty() else "\n", file=sys.stderr)
        write_reports(folder, f"Unfinished, after day {day} of {heading}", diary)

    diary = play(folder, given, start=start, days=options.days, seed=options.seed, on_day=on_day)
    write_reports(folder, heading, diary)
    print(*([report.details(diary)] if options.verbose else []), heading, report.summary(diary), sep="\n\n")


def write_reports(folder, heading, diary):
    (folder / "report.txt").write_text(f"{heading}\n\n{report.summary(diary)}\n\n{report.details(diary)}\n", "utf-8")
    (folder / "report.json").write_text(json.dumps(report.as_json(diary), indent=1, default=str))


def main(arguments=None):
    options = parser().parse_args(arguments)
    try:
        with tempfile.TemporaryDirectory(prefix="rehearsal-") as scratch:
            rehearse(options, Path(scratch))
    except material.BadInput as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the server is stopped too
    sys.exit(main())
