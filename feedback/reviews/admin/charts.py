from datetime import timedelta

from django.db.models import Count
from django.utils import timezone

from feedback.reviews.models import Rejection
from kebivo.console.charts import Bar, Chart, ChartsPanel, list_link, start_of
from kebivo.console.panels import PROGRESS, register_panel

DAYS = 30
SHOWN = 12


@register_panel(PROGRESS)
class RejectionCharts(ChartsPanel):
    order = 20

    def charts(self) -> list[Chart]:
        first = timezone.now().date() - timedelta(days=DAYS - 1)
        recent = Rejection.objects.visible_to(self.user).filter(created_at__gte=start_of(first))
        counted = recent.values_list("pipeline", "pipeline__name", "producing_node_id").annotate(number=Count("pk"))
        most = list(counted.order_by("-number", "pipeline__name")[: SHOWN + 1])
        scope = (
            f"In {DAYS} days. Only the {SHOWN} with the most are shown." if len(most) > SHOWN else f"In {DAYS} days."
        )
        chart = Chart("Rejections by pipeline and node", scope, ["Made by", "Rejections"], [], "ranking")
        for pk, name, node, number in most[:SHOWN]:
            link = list_link(Rejection, pipeline=pk, node=node, rejected=f"{first},{DAYS}")
            chart.rows.append((f"{name}: {node}", [Bar(number, f"{number:,}", link)]))
        return [chart]
