from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from audit.models import PostedEvent
from kebivo.console.bases import SetupAdmin
from kebivo.console.item_page import ItemPage
from kebivo.console.menu import MenuEntry
from kebivo.nlp.detectors.personal_data import masked


@admin.register(PostedEvent)
class PostedEventAdmin(ItemPage, SetupAdmin):
    menu = MenuEntry("Set-up", "Posted activity", "forum", 60)
    empty_text = "What agents send to /api/v1/activity shows here. Transcript files don't."
    list_display = ["event_id", "agent", "time", "knowledge_base"]
    list_select_related = ["knowledge_base"]
    search_fields = ["=event_id", "=agent"]
    ordering = ["-id"]
    item_template = "audit/posted.html"

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def item_context(self, request: HttpRequest, item: PostedEvent) -> dict[str, Any]:
        if not item.body:
            return {"body": {}}
        body = {**item.body, "time": f"{item.time:%d %b %Y, %H:%M:%S} UTC"}
        if "text" in body:
            body["text"] = masked(body["text"])
        return {"body": body}
