from datetime import UTC, datetime, time, timedelta
from typing import Any
from uuid import UUID

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field, inline_serializer
from rest_framework import serializers

from feedback.evals.checks import TYPES
from feedback.reviews.models import Handler, PipelineRun, Rejection
from kebivo.api.fields import Choice, JsonObject, StrictSerializer, Text
from kebivo.lib.dates import NotADate, parse_moment

ACTIONS = {"mark_reviewed": "resolved", "dismiss": "dismissed", "create_correction_run": "correcting"}


class Uuid(serializers.UUIDField):
    def to_internal_value(self, data: Any) -> UUID:
        return super().to_internal_value(data if isinstance(data, str) else "")


@extend_schema_field(OpenApiTypes.STR)
class Moment(serializers.Field[Any, Any, Any, Any]):
    def __init__(self, *, is_end: bool = False) -> None:
        super().__init__(required=False, help_text="A time, or a whole day in UTC, in ISO 8601.")
        self.is_end = is_end

    def to_internal_value(self, data: str) -> datetime:
        try:
            if "T" in data:
                data = data.replace(" 00:00", "+00:00")  # a + that wasn't escaped
            moment = parse_moment(data)
            is_whole_day = ":" not in data and moment.time() == time()
            if self.is_end and is_whole_day:
                moment += timedelta(days=1, microseconds=-1)
            return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
        except (NotADate, OverflowError) as error:
            raise serializers.ValidationError("Expected a date or a time in ISO 8601.") from error


class NewRunSerializer(StrictSerializer):
    pipeline = Text(100, required=True, help_text="Its name or id.")
    input = JsonObject(required=True)
    id = Uuid(required=False, allow_null=True)
    output = JsonObject()
    thread_id = Text(255)
    config = JsonObject()
    metadata = JsonObject()

    def validate_config(self, config: dict[str, Any]) -> dict[str, Any]:
        if not isinstance(config.get("configurable") or {}, dict):
            raise serializers.ValidationError("Its `configurable` must be an object.")
        return config


class NewRejectionSerializer(StrictSerializer):
    gate_id = Text(255, required=True)
    producing_node_id = Text(255, required=True)
    rejection_reason = Text(5_000, required=True)
    rejected_output = JsonObject(help_text="By default, the run's output.")
    producing_agent_id = Text(255)
    rejected_by = Text(255)
    feedback_handler_type = Choice(Handler.values, required=False, allow_null=True)


class StatusSerializer(StrictSerializer):
    status = Choice(Rejection.Status.values)


class ReviewSerializer(StrictSerializer):
    action = Choice(list(ACTIONS))
    annotation = Text(5_000)


class PublishSerializer(StrictSerializer):
    name = Text(100)
    eval_type = Choice(list(TYPES), required=False, allow_null=True)
    config = JsonObject(max_bytes=100_000, max_levels=30)
    node_id = Text(255)


class EvaluateSerializer(StrictSerializer):
    output = JsonObject(required=True)
    node_id = Text(255, help_text="Without it, the evals of every node apply.")


class PageQuerySerializer(StrictSerializer):
    page = serializers.IntegerField(min_value=1, max_value=1_000_000, default=1)
    page_size = serializers.IntegerField(min_value=1, max_value=100, default=20)


class ListQuerySerializer(PageQuerySerializer):
    status = Choice(Rejection.Status.values, required=False)
    pipeline_id = Uuid(required=False)


class InboxQuerySerializer(ListQuerySerializer):
    type = Choice(Handler.values, required=False)
    date_from = Moment()
    date_to = Moment(is_end=True)


class OrNull(serializers.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_null=True, **options)

    def to_representation(self, value: Any) -> Any:
        return value or None


class RunSerializer(serializers.Serializer[PipelineRun]):
    id = serializers.UUIDField(source="run_id")
    pipeline_id = serializers.UUIDField()
    pipeline_name = serializers.CharField(source="pipeline.name")
    status = serializers.ChoiceField(PipelineRun.Status.values)
    input = JsonObject(required=True)
    output = JsonObject()
    thread_id = OrNull()
    config = JsonObject(required=True)
    metadata = JsonObject(required=True)
    parent_run_id = serializers.UUIDField(source="parent.run_id", allow_null=True)
    error = OrNull()
    created_at = serializers.DateTimeField()


class EvalResultSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField()
    name = serializers.CharField()
    eval_type = serializers.ChoiceField(list(TYPES))
    passed = serializers.BooleanField(allow_null=True, help_text="Null if it could not run.")
    detail = serializers.CharField(allow_blank=True)


class DraftSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    eval_type = serializers.ChoiceField(list(TYPES))
    config = JsonObject(required=True)
    node_id = OrNull()


# The API and its schema call a rejection a record.
class RecordSerializer(serializers.Serializer[Rejection]):
    id = serializers.UUIDField()
    run_id = serializers.UUIDField(source="run.run_id")
    pipeline_id = serializers.UUIDField()
    pipeline_name = serializers.CharField(source="pipeline.name")
    gate_id = serializers.CharField()
    rejected_by = OrNull()
    rejection_reason = serializers.CharField()
    rejected_output = JsonObject(required=True)
    producing_node_id = serializers.CharField()
    producing_agent_id = OrNull()
    feedback_status = serializers.ChoiceField(Rejection.Status.values, source="status")
    feedback_handler_type = serializers.ChoiceField(Handler.values, source="handler")
    reject_target = OrNull()
    correction_run_id = serializers.UUIDField(source="correction_run.run_id", allow_null=True)
    correction_thread_id = OrNull(source="correction_run.thread_id")
    correction_pause_id = OrNull(
        source="correction_run.pause_id",
        help_text="The id of the one interrupt that may be answered, or at a breakpoint of its task.",
    )
    corrected_output = JsonObject()
    correction_accepted = serializers.BooleanField()
    eval_gap = serializers.BooleanField(allow_null=True)
    eval_results = EvalResultSerializer(many=True)
    needs_human_review = serializers.BooleanField()
    cause = OrNull(help_text="Why it is escalated.")
    annotation = OrNull()
    created_at = serializers.DateTimeField()


class ProposalSerializer(RecordSerializer):
    draft = DraftSerializer()


class PublishedSerializer(DraftSerializer):
    id = serializers.UUIDField()
    record_id = serializers.UUIDField(source="origin.id")
    pipeline_id = serializers.UUIDField()
    feedback_status = serializers.ChoiceField(Rejection.Status.values, source="origin.status")
    warning = OrNull(help_text="Set if the eval also fails recent outputs that nobody rejected.")


class EvaluationSerializer(serializers.Serializer[Any]):
    passed = serializers.BooleanField(help_text="False also when an eval could not run.")
    results = EvalResultSerializer(many=True)


def _page_of(name: str, item: Any) -> Any:
    numbers = {key: serializers.IntegerField() for key in ("total", "page", "page_size")}
    return inline_serializer(name, {"items": item(many=True), **numbers})


RECORD_PAGE, PROPOSAL_PAGE = _page_of("RecordPage", RecordSerializer), _page_of("ProposalPage", ProposalSerializer)
