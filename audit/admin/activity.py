from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.utils.html import format_html
from django.utils.http import urlencode

from audit.conversations.otlp.showing import shown
from audit.models import PostedEvent
from kebivo.console.bases import SetupAdmin
from kebivo.console.item_page import ItemPage
from kebivo.console.menu import MenuEntry


@admin.register(PostedEvent)
class PostedEventAdmin(ItemPage, SetupAdmin):
    menu = MenuEntry(
        "Set-up",
        "Posted activity",
        "forum",
        60,
        "The messages that agents have sent to Kebivo, as they arrived.",
        in_use=lambda user: PostedEvent.objects.all(),
    )
    empty_text = "What agents send to /api/v1/activity or over OTLP shows here. Transcript files don't."
    list_display = ["event_id", "agent", "conversation", "time", "knowledge_base"]
    list_select_related = ["knowledge_base"]
    search_fields = ["=event_id", "=agent", "=session", "=trace"]
    ordering = ["-id"]
    item_template = "audit/posted.html"

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    @admin.display(ordering="session")
    def conversation(self, item: PostedEvent) -> str:
        return format_html('<a href="?{}">{}</a>', urlencode({"q": f'"{item.session}"'}), item.session)

    def item_context(self, request: HttpRequest, item: PostedEvent) -> dict[str, Any]:
        return shown(item.body or {}, item.time)
