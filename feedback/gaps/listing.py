"""A project's gap groups, a page at a time, for REST and MCP."""

from typing import Any

from django.core import signing
from django.db.models import Q
from rest_framework import serializers

from feedback.gaps.models import EventType, GapGroup
from kebivo.api.errors import ApiError
from kebivo.api.fields import Choice, StrictSerializer, Text
from kebivo.core.models import Project

SORTS = {"occurrences": "occurrence_count", "last_seen": "last_seen_at"}


class GroupQuerySerializer(StrictSerializer):
    status = serializers.ListField(child=Choice(GapGroup.Status.values), default=["open"], help_text="Repeatable.")
    sort = Choice(list(SORTS), default="occurrences", help_text="Most asked first, or last asked first.")
    limit = serializers.IntegerField(min_value=1, max_value=50, default=20, help_text="Groups on a page.")
    cursor = Text(4_000, help_text="The `next_cursor` of the page before.")


class GroupSerializer(serializers.ModelSerializer[GapGroup]):
    question = serializers.SerializerMethodField(help_text="The first 1,000 characters.")
    tags = serializers.SerializerMethodField()

    class Meta:
        model = GapGroup
        fields = ["id", "question", "occurrence_count", "status", "first_seen_at", "last_seen_at", "tags"]
        read_only_fields = fields

    def get_question(self, group: GapGroup) -> str:
        return group.question[:1000]

    def get_tags(self, group: GapGroup) -> list[str]:
        return [tag.name for tag in group.tags.all()]


class GroupPageSerializer(serializers.Serializer[Any]):
    items = GroupSerializer(many=True)
    next_cursor = serializers.CharField(allow_null=True)


def list_groups(project: Project, *, query: dict[str, Any]) -> dict[str, Any]:
    column, statuses, limit = SORTS[query["sort"]], sorted(set(query["status"])), query["limit"]
    groups = GapGroup.objects.filter(project=project, event_type=EventType.GAP, status__in=statuses)
    # Signing with the query ties a cursor to it.
    signer = signing.Signer(salt=f"groups {project.pk} {column} {statuses}")
    if "cursor" in query:
        try:
            value, last_id = signer.unsign_object(query["cursor"])
        except signing.BadSignature as error:
            raise ApiError(400, "bad_request", "This cursor doesn't belong to this query.") from error
        groups = groups.filter(Q(**{f"{column}__lt": value}) | Q(**{column: value}, id__lt=last_id))
    found = list(groups.order_by(f"-{column}", "-id").prefetch_related("tags")[: limit + 1])
    last = found[limit - 1] if len(found) > limit else None
    cursor = last and signer.sign_object([str(getattr(last, column)), str(last.id)])
    return dict(GroupPageSerializer({"items": found[:limit], "next_cursor": cursor}).data)
