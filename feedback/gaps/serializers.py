"""The one definition of a valid report, for REST, MCP and imports."""

from typing import Any

from rest_framework import serializers
from rest_framework.exceptions import ErrorDetail

from feedback.gaps.models import EventType
from kebivo.api.fields import Choice, JsonObject, StrictSerializer, Tags, Text


class ReportSerializer(StrictSerializer):
    event_type = Choice(EventType.values)
    question = Text(10_000, required=True, help_text="What the user wanted to know, as a question that stands alone.")
    correction = Text(20_000, help_text="What the user says is right. Required for a correction, and only for one.")
    source_reference = Text(2_000, help_text="Where the user says that the correction comes from.")
    previous_answer = Text(10_000, help_text="What the agent answered, if anything.")
    context = Text(4_000, help_text="What was looked up and why it fell short.")  # type: ignore[assignment]
    agent_id = Text(128, help_text="The agent's name.")
    conversation_id = Text(256, help_text="The conversation in which it came up.")
    source_event_id = Text(256, help_text="The caller's own id for this report.")
    user_reference = Text(256, help_text="An opaque reference to the user; not a name or an address.")
    tags = Tags(
        required=False, allow_null=True, help_text="Topics that route the report to its owner, such as 'leave'."
    )
    metadata = JsonObject(max_bytes=8_192, max_levels=8, help_text="Up to 8,192 bytes and 8 levels.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs["event_type"] == EventType.CORRECTION:
            if "correction" not in attrs:
                raise serializers.ValidationError({"correction": ["A correction needs this field."]}, "required")
        elif misplaced := [name for name in ("correction", "source_reference") if name in attrs]:
            problem = [ErrorDetail("Only a correction has this field.", "not_allowed")]
            raise serializers.ValidationError(dict.fromkeys(misplaced, problem))
        return {name: value for name, value in attrs.items() if value}


REPORT_FIELDS = tuple(ReportSerializer._declared_fields)
