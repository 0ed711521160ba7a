from datetime import timedelta

from django.db.models import Count
from django.http import HttpRequest
from django.utils import timezone

from feedback.reviews.models import Rejection
from kebivo.console.access import person
from kebivo.console.charts import Bar, Chart, list_link, register_charts, start_of

DAYS = 30
SHOWN = 12


def _charts(request: HttpRequest) -> list[Chart]:
    first = timezone.now().date() - timedelta(days=DAYS - 1)
    recent = Rejection.objects.visible_to(person(request)).filter(created_at__gte=start_of(first))
    counted = recent.values_list("pipeline", "pipeline__name", "producing_node_id").annotate(n=Count("pk"))
    rows = [
        (
            f"{name}: {node}",
            [Bar(n, f"{n:,}", list_link(Rejection, pipeline=pk, node=node, rejected=f"{first},{DAYS}"))],
        )
        for pk, name, node, n in counted.order_by("-n", "pipeline__name")[:SHOWN]
    ]
    return [Chart("Rejections by pipeline and node", f"In {DAYS} days.", ["Made by", "Rejections"], rows)]


register_charts(_charts, order=20)
