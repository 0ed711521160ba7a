"""Rules and drift on generated replies, beside reading the same file with json.loads.

It is a dry run with KEBIVO_EMBEDDING_MODEL=off and no judge, so the check for wrong answers reads every reply by its
rules alone. The one note has no passage to hold a reply against; `answers` times that. No setting turns off the
classifier that finds unanswered questions, but this log has no questions for it; `conversations` times that.
"""

import json
import random
import time
from datetime import UTC, datetime
from statistics import median

from tests.benchmarks._timing import timed
from tests.support.site import KEBIVO, Site

FILLER = [
    "Thanks for your patience while I looked into this for you.",
    "The request goes to your manager first, and then to the finance team for a final check.",
    "If anything in it looks wrong, reply here and I'll take another look.",
    "You can change this at any time under Settings, in the section for your account.",
    "It was last reviewed on 12 March, and the change takes effect at 9:30 on Monday.",
    "Most people find it easiest to do this before the end of the month.",
]
KINDS = {
    "The allowance is {n} days a year, per policies/leave.md.": 45,
    "Revenue on {day} May was ${n},400 (source: policies/leave.md).": 15,
    "I've passed ticket {n}041 on to support@example.com.": 30,
    "The limit is {n} seats.": 5,
    "We had {n} signups yesterday.": 2,
    "Her number is +1 415 555 01{n}, and the file is /srv/out/{n}.pdf.": 1,
    "That is in policies/old-{n}.md.": 2,
}


def write_log(file, replies, *, padding=0):
    chance, now = random.Random(1), datetime.now(UTC).isoformat()
    with file.open("w") as log:
        for n in range(replies):
            [kind] = chance.choices(list(KINDS), list(KINDS.values()))
            text = " ".join([*chance.choices(FILLER, k=6), kind.format(n=chance.randint(10, 99), day=n % 28 + 1)])
            event = {"id": f"m{n}", "time": now, "agent": f"agent-{n % 5}", "session": f"s{n // 4}", "type": "message"}
            log.write(json.dumps({**event, "role": "assistant", "text": text}) + "\n")
            if padding:
                log.write(json.dumps({**event, "id": f"t{n}", "role": "tool", "text": "result " * padding}) + "\n")


def baseline(file):
    start = time.perf_counter()
    with file.open() as lines:
        for line in lines:
            json.loads(line)
    return time.perf_counter() - start


def audited(site, log):
    site.write("kb/policies/leave.md", "# Leave")
    command = [KEBIVO, "audit_kb", "./kb", "--only", "rules,drift", "--activity", log]
    seconds, memory, status = timed(command, env={**site.env, "KEBIVO_EMBEDDING_MODEL": "off"}, cwd=site.folder)
    assert status == 1
    return seconds, memory


def run(scratch):
    times, log = [], scratch / "log.jsonl"
    with Site(scratch) as site:
        for replies in (10_000, 100_000):
            write_log(log, replies)
            reading, seconds = (
                median(each) for each in zip(*[(baseline(log), audited(site, log)[0]) for _ in range(3)], strict=True)
            )
            times.append(seconds)
            yield (
                f"{replies:,} replies: json.loads {reading:.2f} s, audit {seconds:.1f} s "
                f"({seconds / reading:.0f} times)"
            )
        yield f"ten times the replies: {times[1] / times[0]:.1f} times the time"
