from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from kebivo.console.actions import Action
from kebivo.console.badges import badge
from kebivo.console.bases import SetupAdmin
from kebivo.console.filters import by_value
from kebivo.console.item_page import ItemPage
from kebivo.console.menu import MenuEntry
from kebivo.core.models import Delivery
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


@admin.register(Delivery)
class DeliveryAdmin(ItemPage, SetupAdmin):
    menu = MenuEntry("Set-up", "Deliveries", "outbox", 50)
    empty_text = "Every notice shows here with its tries, once a routing rule names a destination."
    list_display = ["subject", "destination", "state", "tries", "created_at"]
    list_filter = ["status", by_value("destination", "destination__name")]
    list_select_related = ["destination"]
    search_fields = ["subject"]
    ordering = ["-id"]
    item_template = "console/delivery.html"
    item_actions = [SendAgain]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    @admin.display(description="status", ordering="status")
    def state(self, delivery: Delivery) -> str:
        return badge(delivery.get_status_display(), delivery.status)
