"""Code for `Site.python` that fills a project with generated groups and reports."""

import os

FILL = """
import random
from datetime import timedelta
from django.db import connection, transaction
from django.utils import timezone

project, teams, chance = Project.objects.get(), list(Team.objects.all()), random.Random(1)
Owned, now = GapGroup.teams.through, timezone.now()
for start in range(GapGroup.objects.count(), wanted, 1_000):
    with transaction.atomic():
        groups = GapGroup.objects.bulk_create(
            GapGroup(
                project=project, question=f"Stored question {n}?",
                occurrence_count=1 + (int(chance.paretovariate(1.7) - 1) if is_skewed else n * 7) % most_asked,
                status=chance.choice(["open", "open", "in_progress", "resolved"]), reopen_count=n % 50 == 0,
                last_seen_at=now - timedelta(minutes=chance.randrange(500_000)),
            )
            for n in range(start, start + 1_000)
        )
        wordings = Fingerprint.objects.bulk_create(
            Fingerprint(
                project=project, version=1, digest=g.pk.hex, group=g, question=g.question, model="-", is_lead=True
            )
            for g in groups
        )
        Owned.objects.bulk_create(Owned(gapgroup=g, team=chance.choice(teams)) for g in groups)
        GroupTag.objects.bulk_create(GroupTag(group=g, name=f"tag-{chance.randrange(30)}") for g in groups)
        reports = [
            Report(
                project_id=project.pk, group_id=w.group_id, fingerprint_id=w.pk, question=w.question, state="grouped",
                created_at=w.group.last_seen_at,
            )
            for w in wordings for _ in range(w.group.occurrence_count)
        ]
        Report.objects.bulk_create(reports, batch_size=500)
if connection.vendor == "postgresql":
    connection.cursor().execute("VACUUM ANALYZE")
    connection.cursor().execute("CHECKPOINT")
"""
TEAMS = [{"name": name, "members": f"{name}@example.com"} for name in ("hr", "it", "sales")]


def in_site(site, code, **values):
    """Runs code that has functions and comprehensions of its own, with these variables."""
    return site.python(f"exec({code!r}, {{**locals(), **{values!r}}})")


def fill(site, groups, *, most_asked=19, is_skewed=False):
    """Up to so many groups, by default with ten reports each on average. Skewed, most are asked once."""
    in_site(site, FILL, wanted=groups, most_asked=most_asked, is_skewed=is_skewed)


def databases():
    """Each one's name, and whether it is PostgreSQL."""
    if not os.environ.get("KEBIVO_TEST_POSTGRES"):
        print("  PostgreSQL is left out, as KEBIVO_TEST_POSTGRES isn't set.")
        return [("SQLite", False)]
    return [("SQLite", False), ("PostgreSQL", True)]
