from typing import Any

from django.contrib import admin
from django.db.models import Count, Exists, OuterRef, Q, Subquery
from django.http import HttpRequest

from kebivo.console.actions import Action
from kebivo.console.badges import badge
from kebivo.console.bases import SetupAdmin
from kebivo.console.filters import by_value
from kebivo.console.item_page import ItemPage
from kebivo.console.menu import MenuEntry
from kebivo.console.panels import HOME, Panel, register_panel
from kebivo.core.models import Delivery, Destination
from kebivo.core.notifications.destinations import send_again


class SendAgain(Action):
    name = "again"
    label = "Send again"
    done = "It is on its way. Reload in a moment to see the try."
    in_bulk = True

    @staticmethod
    def is_offered(item: Delivery) -> bool:
        return item.status != Delivery.Status.SENT

    def run(self) -> None:
        send_again(self.item)


class FailingFilter(admin.SimpleListFilter):
    title = "trouble"
    parameter_name = "failing"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("yes", "Failing this week")]

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        return queryset.failing() if self.value() else queryset


@admin.register(Delivery)
class DeliveryAdmin(ItemPage, SetupAdmin):
    menu = MenuEntry(
        "Set-up",
        "Deliveries",
        "outbox",
        50,
        "Each mail or message that Kebivo sent, and whether it arrived.",
        in_use=lambda user: Delivery.objects.all(),
    )
    empty_text = "Every notice shows here with its tries, once a routing rule names a destination."
    list_display = ["subject", "destination", "state", "latest_cause", "tries", "created_at"]
    list_filter = ["status", FailingFilter, by_value("destination", "destination__name")]
    list_select_related = ["destination"]
    search_fields = ["subject"]
    ordering = ["-id"]
    item_template = "console/delivery.html"
    item_actions = [SendAgain]

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).with_cause()

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    @admin.display(description="status", ordering="status")
    def state(self, delivery: Delivery) -> str:
        return badge(*delivery.standing)

    @admin.display(description="cause")
    def latest_cause(self, delivery: Any) -> str:
        if delivery.status == Delivery.Status.PENDING and not delivery.destination.is_active:
            return "The destination is disabled."
        if delivery.status == Delivery.Status.PENDING and delivery.destination.is_paused and not delivery.tries:
            return "The destination asked for a pause."
        if delivery.status == Delivery.Status.SENT:
            return ""
        return delivery.cause or ""


@register_panel(HOME)
class UndeliveredPanel(Panel):
    template = "console/undelivered.html"
    order = 10

    def context(self) -> dict[str, Any] | None:
        if not self.user.is_superuser:
            return None
        waiting = Count("deliveries", filter=Q(deliveries__status=Delivery.Status.PENDING))
        off = Destination.objects.filter(is_active=False).annotate(waiting=waiting)
        disabled = list(off.exclude(disabled_reason="", waiting=0).order_by("name"))
        failing: Any = Delivery.objects.failing().filter(destination=OuterRef("pk"))
        in_trouble = Destination.objects.filter(Exists(failing), is_active=True).annotate(
            number=Subquery(failing.values("destination").annotate(number=Count("pk")).values("number")),
            cause=Subquery(failing.with_cause().order_by("-id").values("cause")[:1]),
        )
        rows = list(in_trouble.select_related("person"))
        return {"disabled": disabled, "failing": rows} if disabled or rows else None
