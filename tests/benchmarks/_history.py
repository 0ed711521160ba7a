"""Fills a project with twelve weeks of questions, and with the gaps, fixes and findings that they would bring.

It runs inside a site. A question and its reply are two turns. One question in eight goes wrong and is reported. Five
reports make a gap and ten gaps a topic, though a few of each are far larger. Every third gap is resolved.
"""

from datetime import UTC, timedelta

from django.db import connection, transaction
from django.db.models import Count, DateField, Max, Min, OuterRef, Q, Subquery
from django.db.models.functions import Coalesce, TruncWeek
from django.utils import timezone

from audit.models import CountedQuestion, Finding, Run, WeeklySum
from audit.quality.outcomes import OUTCOMES
from feedback.gaps.models import GapGroup, GroupChange, Report
from feedback.topics.models import Topic
from kebivo.core.models import Project, Team
from knowledge.models import KnowledgeBase

SECONDS = int(timedelta(weeks=11).total_seconds())
ON_POSTGRES = connection.vendor == "postgresql"


def uuid(number):
    return f"lpad(to_hex({number}), 32, '0')::uuid" if ON_POSTGRES else f"printf('%%032x', {number})"


def ago(seconds):
    if ON_POSTGRES:
        return f"now() - ({seconds}) * interval '1 second'"
    return f"datetime('now', '-' || ({seconds}) || ' seconds')"


def skewed(most):
    """From 1 to `most`, the low ones far more often."""
    return f"(1 + (n * 7919 %% 10007) * (n * 7919 %% 10007) * {most} / 100160064)"


def insert(model, number, *, like=None, **sql):
    """So many rows, as one statement. `sql` has an expression in n, from 1, for each column that varies."""
    example, columns, values = model(**like or {}), {}, []
    for field in model._meta.concrete_fields:
        if field.name in sql:
            columns[field.column] = sql[field.name]
        elif not (field.primary_key or field.generated or field.has_db_default()):
            columns[field.column] = f"CAST(%s AS {field.db_type(connection)})" if ON_POSTGRES else "%s"
            values.append(field.get_db_prep_save(field.pre_save(example, True), connection))
    names = ", ".join(map(connection.ops.quote_name, columns))
    numbers = f"WITH RECURSIVE s(n) AS (SELECT CAST(1 AS bigint) UNION ALL SELECT n + 1 FROM s WHERE n < {number})"
    statement = f"INSERT INTO {model._meta.db_table} ({names}) {numbers} SELECT {', '.join(columns.values())} FROM s"
    connection.cursor().execute(statement, values)


def _gaps(project, team_of, reports, gaps, topics):
    own = {"project": project}
    insert(Topic, topics, like=own, id=uuid("n"))
    topic = f"(1 + (n - 1) * {topics} / {gaps})"
    status = "CASE WHEN n %% 3 = 0 THEN 'resolved' ELSE 'open' END"
    insert(GapGroup, gaps, like=own, id=uuid("n"), question="'Question ' || n", topic=uuid(topic), status=status)
    insert(GapGroup.teams.through, gaps, gapgroup=uuid("n"), team=team_of(topic))
    insert(
        Report,
        reports,
        like=own | {"state": "grouped", "question": "A question?", "context": "What was said. " * 30},
        id=uuid("n"),
        group=uuid(skewed(gaps)),
        agent_id="'agent ' || (n %% 3)",
        user_reference=f"'user ' || (n * 31 %% {reports // 4 + 1})",
        created_at=ago(f"({reports} - n) * {SECONDS} / {reports}"),
    )
    of_gap = Report.objects.filter(group=OuterRef("pk")).values("group")
    for name, end in (("first_seen_at", Min), ("last_seen_at", Max)):
        GapGroup.objects.update(**{name: Coalesce(Subquery(of_gap.annotate(at=end("created_at")).values("at")), name)})
    fixed = {"kind": "resolved", "waited": timedelta(days=3)}
    insert(GroupChange, gaps // 3, like=fixed, group=uuid("n * 3"), at=ago(f"n * 104729 %% {SECONDS}"))
    insert(GroupChange, gaps // 30, like={"kind": "reopened"}, group=uuid("n * 30"))
    insert(GroupChange, gaps, like={"kind": "opened", "at": timezone.now() - timedelta(weeks=12)}, group=uuid("n"))


def _questions(project, team_of, questions, topics):
    insert(
        CountedQuestion,
        questions,
        like={"project": project},
        key="n",
        asked_at=ago(f"({questions} - n) * {SECONDS} / {questions}"),
        agent="'agent ' || (n %% 3)",
        topic=uuid(skewed(topics)),
        team=team_of(skewed(topics)),
        outcome="CASE WHEN n %% 8 > 0 THEN 'answered' WHEN n %% 40 > 8 THEN 'missed' WHEN n %% 40 > 0 THEN 'disputed' "
        "ELSE 'wrong' END",
    )
    weeks = CountedQuestion.objects.annotate(week=TruncWeek("asked_at", DateField(), UTC))
    totals = {name: Count("pk", filter=Q(outcome=name)) for name in OUTCOMES}
    for by in ("agent", "topic_id"):
        sums = weeks.values("week", "team_id", by).annotate(**totals)
        WeeklySum.objects.bulk_create(WeeklySum(is_by_topic=by != "agent", project=project, **row) for row in sums)


def _findings(team_of, findings):
    base = KnowledgeBase.objects.create(name="notes")
    run = Run.objects.create(knowledge_base=base, started_at=timezone.now())
    like = {"knowledge_base": base, "run": run, "code": "wrong_answer", "message": "What was wrong. " * 10}
    when = ago(f"({findings} - n) * {SECONDS} / {findings}")
    insert(Finding, findings, like=like, key="'k' || n", team=team_of("n"), is_noise="n %% 10 = 0", first_seen_at=when)


def fill_history(turns):
    project, first_team, questions = Project.objects.get(), Team.objects.aggregate(pk=Min("pk"))["pk"], turns // 2

    def team_of(number):
        return f"({first_team} + {number} %% 3)"

    with transaction.atomic():
        _gaps(project, team_of, questions // 8, questions // 40, questions // 400)
        _questions(project, team_of, questions, questions // 400)
        _findings(team_of, questions // 100)
    if ON_POSTGRES:
        connection.cursor().execute("VACUUM ANALYZE")
