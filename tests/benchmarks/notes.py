"""The notes check beside lychee, as whole processes, on generated knowledge bases."""

import random
import re
import shutil
import sys
import time
from datetime import UTC, datetime
from pathlib import Path
from statistics import median

from tests.benchmarks._timing import timed
from tests.support.site import KEBIVO, Site

SIZES = (1_150, 11_500)
ROUNDS = 5
WORDS = re.findall(r"\w+", "the of a to and in policy team leave request customer within days manager approve report")
LYCHEE = [Path(sys.executable).with_name("lychee"), "--offline", "--include-fragments", "--no-progress"]


def generate(folder, size):
    """Notes of about 5 KB with 8 links, a quarter of them to a heading. One link in 200 is broken."""
    chance, today = random.Random(1), datetime.now(UTC).date()

    def words(number):
        return " ".join(chance.choices(WORDS, k=number))

    def link():
        other = chance.randrange(size)
        name = f"gone-{other}" if chance.random() < 0.005 else f"note-{other}"
        text = words(2)
        anchor = "#part-2" if chance.random() < 0.25 else ""
        return f"[{text}](../area-{other % 50}/{name}.md{anchor})"

    for n in range(size):
        parts = [f"---\nversion: 1\nstatus: active\nupdated: {today}\ntags: [{words(1)}]\n---\n\n# Note {n}"]
        for part in range(4):
            parts += [f"## Part {part}", f"{words(45)} **{words(2)}** {link()} {words(45)}.", f"{words(80)} {link()}."]
            parts.append("\n".join(f"- {words(12)}" for _ in range(3)))
        file = folder / f"area-{n % 50}" / f"note-{n}.md"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("\n\n".join(parts) + "\n")


def one_round(folder, blank, notes):
    shutil.rmtree(notes / "_audit", ignore_errors=True)
    audit = [KEBIVO, "audit_kb", "--only", "notes"]
    with Site(folder, like=blank) as site:
        site.env["KEBIVO_EMBEDDING_MODEL"] = "off"
        lychee, _, _ = timed([*LYCHEE, notes])
        first, memory, status = timed(audit, env=site.env)
        for file in sorted(notes.glob("area-1/*.md"))[:10]:
            file.write_text(file.read_text() + "\nOne more line.\n")
        again, _, status_again = timed(audit, env=site.env)
    assert (status, status_again) == (0, 0)
    return lychee, first, again, memory


def run(scratch):
    firsts = []
    for size in SIZES:
        generate(notes := scratch / f"notes-{size}", size)
        time.sleep(2)  # the index trusts no file stamp younger than this
        with Site(scratch / f"blank-{size}") as blank:
            blank.env["KEBIVO_EMBEDDING_MODEL"] = "off"
            blank.apply(knowledge_bases=[{"name": "kb", "path": str(notes)}])
            blank.run("audit_kb", "--dry-run", "--only", "notes")
            rounds = [one_round(scratch / f"site-{size}-{n}", blank, notes) for n in range(ROUNDS)]
        lychee, first, again, memory = map(median, zip(*rounds, strict=True))
        firsts.append(first)
        yield (
            f"{size:,} notes: lychee {lychee:.2f} s; first run {first:.2f} s ({first / lychee:.2f} times), "
            f"{memory:.0f} MB; after ten changes {again:.2f} s ({again / lychee:.2f} times)"
        )
    yield f"ten times the notes: {firsts[1] / firsts[0]:.1f} times the time"
