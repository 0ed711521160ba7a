"""What looking for conflicts adds to the notes check."""

import random
import time

from tests.benchmarks._timing import timed
from tests.benchmarks.notes import SIZES, generate
from tests.support.site import KEBIVO, Site

THINGS = "refund laptop parcel invoice badge visa pension licence hotel meal taxi desk phone server backup ticket"


def add_statements(notes):
    chance = random.Random(1)
    for file in sorted(notes.rglob("*.md")):
        subjects = [" ".join(chance.sample(THINGS.split(), 5)) for _ in range(5)]
        lines = [f"The {subject} limit is {chance.choice([30, 30, 30, 60])} days." for subject in subjects]
        file.write_text(file.read_text() + "\n" + "\n\n".join(lines) + "\n")


def run(scratch):
    for size in SIZES:
        generate(notes := scratch / f"notes-{size}", size)
        add_statements(notes)
        figures = []
        for model in ("off", ""):
            time.sleep(2)  # the index trusts no file stamp younger than this
            with Site(scratch / f"site-{size}-{model}") as site:
                site.env["KEBIVO_EMBEDDING_MODEL"] = model
                site.apply(knowledge_bases=[{"name": "kb", "path": str(notes)}])
                first, memory, _ = timed(command := [KEBIVO, "audit_kb", "--only", "notes"], env=site.env)
                for file in sorted(notes.glob("area-1/*.md"))[:10]:
                    file.write_text(file.read_text() + "\nOne more line.\n")
                figures.append((first, timed(command, env=site.env)[0], memory))
        (first, again, _), (whole, whole_again, memory) = figures
        yield (
            f"{size:,} notes: first run {first:.1f} s without, {whole:.1f} s with, {memory:.0f} MB; "
            f"after ten changes {again:.1f} s and {whole_again:.1f} s"
        )
