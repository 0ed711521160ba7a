"""A project's gap groups, a page at a time, for REST and MCP."""

from typing import Any

from django.db.models import Prefetch, QuerySet
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from feedback.gaps.models import EventType, GapGroup, GapWork, Work, work_of
from feedback.topics.models import Topic
from kebivo.api.fields import Choice, StrictSerializer, Text
from kebivo.api.pagination import cursor_page
from kebivo.core.models import Project

SORTS = {"occurrences": "occurrence_count", "last_seen": "last_seen_at"}


class GroupQuerySerializer(StrictSerializer):
    status = serializers.ListField(child=Choice(GapGroup.Status.values), default=["open"], help_text="Repeatable.")
    sort = Choice(list(SORTS), default="occurrences", help_text="Most asked first, or last asked first.")
    limit = serializers.IntegerField(min_value=1, max_value=50, default=20, help_text="Groups on a page.")
    cursor = Text(4_000, help_text="The `next_cursor` of the page before.")


class TopicSerializer(serializers.ModelSerializer[Topic]):
    class Meta:
        model = Topic
        fields = ["id", "name"]
        read_only_fields = fields


class NoteSerializer(serializers.Serializer[Any]):
    path = serializers.CharField()
    title = serializers.CharField()
    heading = serializers.CharField(help_text="Of the closest passage.")


class GroupSerializer(serializers.ModelSerializer[GapGroup]):
    question = serializers.SerializerMethodField(help_text="The first 1,000 characters.")
    topic = TopicSerializer(read_only=True, allow_null=True, help_text="Of related gaps. Null until it has one.")
    tags = serializers.SerializerMethodField()
    work = serializers.SerializerMethodField(help_text="What its owner should do. Null once it is closed.")
    note = serializers.SerializerMethodField(help_text="The note to change or read. Null where none is close.")

    class Meta:
        model = GapGroup
        fields = [
            *("id", "question", "occurrence_count", "status", "first_seen_at", "last_seen_at"),
            *("tags", "topic", "work", "note"),
        ]
        read_only_fields = fields

    def get_question(self, group: GapGroup) -> str:
        return group.question[:1000]

    def get_tags(self, group: GapGroup) -> list[str]:
        return [tag.name for tag in group.tags.all()]

    @extend_schema_field(serializers.ChoiceField(Work.values, allow_null=True))
    def get_work(self, group: GapGroup) -> str | None:
        return str(work.kind) if (work := work_of(group)) else None

    @extend_schema_field(NoteSerializer(allow_null=True))
    def get_note(self, group: GapGroup) -> dict[str, str] | None:
        if (work := work_of(group)) is None or work.note is None:
            return None
        return {"path": work.note.path, "title": work.note.title, "heading": work.heading}


class GroupPageSerializer(serializers.Serializer[Any]):
    items = GroupSerializer(many=True)
    next_cursor = serializers.CharField(allow_null=True)


def matching_groups(project: Project, query: dict[str, Any]) -> QuerySet[GapGroup]:
    groups = GapGroup.objects.filter(project=project, event_type=EventType.GAP, status__in=query["status"])
    work = Prefetch("work", GapWork.objects.select_related("note").defer("note__parsed", "note__targets"))
    return groups.order_by(f"-{SORTS[query['sort']]}", "-id").prefetch_related("topic", "tags", work)


def cursor_salt(project: Project, query: dict[str, Any]) -> str:
    """Ties a cursor to its query. Callers hold cursors across an upgrade, so its wording must not change."""
    return f"groups {project.pk} {SORTS[query['sort']]} {sorted(set(query['status']))}"


def list_groups(project: Project, *, query: dict[str, Any]) -> dict[str, Any]:
    groups, cursor = cursor_page(matching_groups(project, query), query=query, salt=cursor_salt(project, query))
    return dict(GroupPageSerializer({"items": groups, "next_cursor": cursor}).data)
