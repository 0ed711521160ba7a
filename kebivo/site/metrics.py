"""/metrics, for Prometheus. Everything is read from the database, so any web process gives the same answer."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

from django.conf import settings
from django.db.models import Count, Max, Min, Q
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import GaugeMetricFamily

from audit.conversations.unanswered.pushed import quiet_conversations
from audit.models import Run
from feedback.gaps.grouping.reports import pending_reports
from feedback.gaps.models import GapGroup, Report
from feedback.reviews.models import PipelineRun
from kebivo.api.errors import ApiError, not_found
from kebivo.core.ids import made_at
from kebivo.core.jobs.heartbeat import cluster_names, health
from kebivo.core.jobs.registry import all_jobs
from kebivo.core.llm.standing import standing
from kebivo.core.models import Delivery
from knowledge.models import KnowledgeBase


def _gauge(name: str, about: str, label: str, values: Iterable[tuple[str, float]]) -> GaugeMetricFamily:
    family = GaugeMetricFamily(f"kebivo_{name}", about, labels=[label])
    for key, value in values:
        family.add_metric([key], value)
    return family


def _age(moment: datetime | None) -> float:
    return max(0.0, (timezone.now() - moment).total_seconds()) if moment else 0


def _waiting_reports() -> dict[str, Any]:
    """One that was found in a transcript is dated when it was asked, which is long before it began to wait."""
    reports, found = pending_reports(), Q(source=Report.Source.FOUND)
    queue = reports.aggregate(n=Count("pk"), oldest=Min("created_at", filter=~found))
    if first := reports.filter(found).values_list("pk", flat=True).first():
        queue["oldest"] = min(made_at(first), queue["oldest"] or timezone.now())
    return queue


class _Collector:
    def collect(self) -> Iterator[GaugeMetricFamily]:
        due = Delivery.objects.filter(status="pending", next_try_at__lte=timezone.now(), destination__is_active=True)
        queues = {
            "reports": _waiting_reports(),
            "conversations": quiet_conversations().aggregate(n=Count("session"), oldest=Min("last")),
            "deliveries": due.aggregate(n=Count("pk"), oldest=Min("next_try_at")),
            "corrections": PipelineRun.objects.exclude(due_at=None).aggregate(n=Count("pk"), oldest=Min("created_at")),
        }
        yield _gauge("queue_length", "Items that are due.", "queue", ((k, v["n"]) for k, v in queues.items()))
        ages = ((name, _age(queue["oldest"])) for name, queue in queues.items())
        yield _gauge("queue_age_seconds", "How long the oldest due item has waited.", "queue", ages)
        counted = dict(Delivery.objects.order_by().values_list("status").annotate(Count("pk")))
        yield _gauge(
            "deliveries", "Deliveries so far.", "status", (dict.fromkeys(Delivery.Status.values, 0) | counted).items()
        )
        retried = Delivery.objects.filter(status="pending", tries__gt=0).count()
        yield GaugeMetricFamily("kebivo_deliveries_failing", "Failed so far, and to be tried again.", retried)
        workers = health()
        alive = ((name, name not in workers.silent_clusters) for name in cluster_names())
        yield _gauge("worker_alive", "1 if it has run a task in the last 30 seconds.", "cluster", alive)
        failing = ((name, name in workers.failing_jobs) for name in sorted({*all_jobs(), *workers.failing_jobs}))
        yield _gauge("job_failing", "1 if it has failed in the last two minutes.", "job_name", failing)
        gaps = GapGroup.objects.unfinished().order_by().values_list("project__name").annotate(Count("pk"))
        yield _gauge("open_gaps", "Gaps that are open or in progress.", "project", gaps)
        yield from self._audits()
        yield from self._judge()

    def _judge(self) -> Iterator[GaugeMetricFamily]:
        judge = standing()
        day = judge.today
        tokens = {"rubrics": day.rubric_tokens, "notes": day.note_tokens, "conversations": day.conversation_tokens}
        yield _gauge("judge_tokens_today", "Spent since midnight, UTC.", "use", tokens.items())
        requests = {"answered": day.answered, "failed": day.failed, "waiting": day.waiting}
        yield _gauge("judge_requests_today", "Since midnight, UTC.", "status", requests.items())
        yield GaugeMetricFamily("kebivo_judge_daily_tokens", "The budget; 0 is no limit.", judge.budget)
        yield GaugeMetricFamily("kebivo_judge_failing", "1 if it met a problem when last asked.", judge.is_failing)

    def _audits(self) -> Iterator[GaugeMetricFamily]:
        newest = Run.objects.filter(problem="").values("knowledge_base").annotate(newest=Max("pk")).values("newest")
        runs = list(Run.objects.filter(pk__in=newest).values_list("knowledge_base__name", "finished_at", "digest"))
        times = dict.fromkeys(KnowledgeBase.objects.values_list("name", flat=True), 0.0)
        times |= {name: finished.timestamp() for name, finished, _ in runs}
        yield _gauge(
            "last_audit_timestamp_seconds", "When it last finished; 0 if never.", "knowledge_base", times.items()
        )
        red = ((name, sum(line["light"] == "red" for line in digest)) for name, _, digest in runs)
        yield _gauge("last_audit_red_lines", "Red lines in its digest.", "knowledge_base", red)


def metrics(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        return not_found().response(request)
    if not constant_time_compare(request.headers.get("Authorization", ""), f"Bearer {settings.METRICS_TOKEN}"):
        return ApiError(401, "unauthorized", "Send KEBIVO_METRICS_TOKEN as a bearer token.").response(request)
    return HttpResponse(generate_latest(_Collector()), content_type=CONTENT_TYPE_LATEST)
