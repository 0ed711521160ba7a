from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from audit.conversations.formats.kebivo import TYPES, text_of_source
from audit.conversations.ingest import knowledge_base_of, record_activity
from audit.conversations.turns import seconds
from kebivo.api import errors
from kebivo.api.fields import Choice, StrictSerializer, Text, storable
from kebivo.api.schema import replies
from kebivo.api.views import TokenView
from kebivo.core.models import Scope

MAX_EVENTS = 1_000
MAX_SOURCES = 200
LATEST_TIME = 1e11
"""In epoch seconds: about the year 5000, well within what a database can store."""


@extend_schema_field({"oneOf": [{"type": "string"}, {"type": "number"}]})
class Time(serializers.Field[Any, Any, Any, Any]):
    def to_internal_value(self, data: Any) -> Any:
        return data


class Said(Text):
    """What an agent really said, odd characters included."""

    def to_internal_value(self, data: Any) -> str:
        if not isinstance(data, str):
            self.fail("invalid")
        return storable(data)


@extend_schema_field({"oneOf": [{"type": "string"}, {"type": "object"}]})
class Source(Said):
    def to_internal_value(self, data: Any) -> str:
        return super().to_internal_value(text_of_source(data) if isinstance(data, dict) else data)


class EventSerializer(StrictSerializer):
    id = Text(256, required=True)
    time = Time(help_text="ISO 8601, or epoch seconds or milliseconds. Without a zone, the knowledge base's applies.")
    agent = Text(128, required=True)
    session = Text(256, help_text="The conversation.")
    user_reference = Text(256, help_text="An opaque reference to the user; not a name or an address.")
    type = Choice(TYPES)
    role = Text(32, help_text="`assistant` unless given, `user`, or `human_agent` for a person who takes over.")
    text = Said(200_000, help_text="A message, or what a tool returned.")
    sources = serializers.ListField(
        child=Source(200_000),
        max_length=MAX_SOURCES,
        required=False,
        help_text="The paths, addresses or passages that the agent retrieved for a message.",
    )
    tool = Text(256, help_text="The tool's name.")
    path = Text(1_000, help_text="Required for a read or a write.")
    ok = serializers.BooleanField(required=False)
    rating = Choice(["up", "down"], required=False, help_text="Required for a rating.")
    message_id = Text(256, help_text="What a rating is about. Without it, the session's latest reply.")
    question = Text(10_000, help_text="What a rating is about, where its conversation isn't posted.")
    answer = Said(20_000)
    comment = Said(4_000)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs["type"] in ("read", "write") and "path" not in attrs:
            raise serializers.ValidationError({"path": ["A read or a write needs this field."]}, "required")
        if attrs["type"] == "rating" and "rating" not in attrs:
            raise serializers.ValidationError({"rating": ["A rating needs this field."]}, "required")
        if attrs["type"] == "rating" and not any(map(attrs.get, ("session", "message_id", "question"))):
            problem = ["A rating needs a question, or a session or message_id that leads to one."]
            raise serializers.ValidationError({"question": problem}, "required")
        return {"text": "", **attrs} if attrs["type"] in ("message", "tool") else dict(attrs)


class ActivitySerializer(StrictSerializer):
    events = EventSerializer(many=True, max_length=MAX_EVENTS)  # type: ignore[call-arg]


class ActivityReceiptSerializer(serializers.Serializer[Any]):
    accepted = serializers.IntegerField()
    skipped = serializers.IntegerField(help_text="Events whose id was seen before.")


class ActivityView(TokenView):
    scopes = {"POST": Scope.ACTIVITY_WRITE}
    body_limit = 8 * 1024 * 1024

    @extend_schema(
        operation_id="post_activity",
        summary="Post agents' messages, reads and writes",
        tags=["audit"],
        request=ActivitySerializer,
        responses=replies(202, ActivityReceiptSerializer, with_body=True),
    )
    def post(self, request: Request) -> Response:
        """Needs `activity:write`. The next audit of the project's knowledge base grades them.

        Where the project finds gaps, an unanswered question becomes one within two minutes.
        """
        events, knowledge_base = self.body(ActivitySerializer)["events"], knowledge_base_of(self.token.project)
        for place, event in enumerate(events):
            event["time"] = seconds(event["time"], knowledge_base.zone)
            if event["time"] is None or not 0 < event["time"] < LATEST_TIME:
                raise errors.invalid({f"events.{place}.time": ["Expected a time in ISO 8601, or epoch seconds."]})
        accepted = record_activity(self.token.project, events)
        return Response({"accepted": accepted, "skipped": len(events) - accepted}, status=202)
