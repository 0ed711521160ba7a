"""A project's answer rate, for programs."""

from datetime import date
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from audit.quality.outcomes import OUTCOMES
from audit.quality.rates import WEEKS, Counts, Series, weekly_counts
from kebivo.api.fields import Choice, StrictSerializer
from kebivo.api.schema import replies
from kebivo.api.views import TokenView
from kebivo.core.models import Scope

MOST_WEEKS = 104
DIGITS = 4


class RateQuerySerializer(StrictSerializer):
    weeks = serializers.IntegerField(
        min_value=1, max_value=MOST_WEEKS, default=WEEKS, help_text="How many, ending with this one."
    )
    by = Choice(["agent", "team", "topic"], required=False, help_text="Fills `groups`.")


class SharesSerializer(serializers.Serializer[Any]):
    answered = serializers.FloatField()
    missed = serializers.FloatField()
    disputed = serializers.FloatField()
    wrong = serializers.FloatField()


class CountsSerializer(serializers.Serializer[Any]):
    asked = serializers.IntegerField(help_text="The sum of the next four.")
    answered = serializers.IntegerField(help_text="It means only that no miss was seen.")
    missed = serializers.IntegerField()
    disputed = serializers.IntegerField()
    wrong = serializers.IntegerField()
    answer_rate = serializers.FloatField(allow_null=True, help_text="From 0 to 1. Null where no question was read.")
    shares = SharesSerializer(allow_null=True)


class WeekSerializer(CountsSerializer):
    week = serializers.DateField(help_text="Its Monday. Weeks are in UTC.")


class WeeksSerializer(serializers.Serializer[Any]):
    total = CountsSerializer()
    weeks = WeekSerializer(many=True, help_text="The oldest first. The last is not over yet.")


class RateGroupSerializer(WeeksSerializer):
    id = serializers.CharField(allow_null=True, help_text="Null for the questions that have no team, or no topic.")
    name = serializers.CharField()


class AnswerRateSerializer(WeeksSerializer):
    groups = RateGroupSerializer(many=True, help_text="The most asked first. Empty without `by`.")


def _counts(counts: Counts) -> dict[str, Any]:
    numbers = {name: getattr(counts, name) for name in OUTCOMES}
    shares = {name: round(number / counts.asked, DIGITS) for name, number in numbers.items()} if counts.asked else None
    return {"asked": counts.asked, **numbers, "answer_rate": shares and shares["answered"], "shares": shares}


def _week(monday: date, counts: Counts) -> dict[str, Any]:
    return {"week": monday.isoformat(), **_counts(counts)}


def _weeks(series: Series) -> dict[str, Any]:
    return {"total": _counts(series.total), "weeks": [_week(*each) for each in series.weeks.items()]}


class AnswerRateView(TokenView):
    scopes = {"GET": Scope.GAPS_READ}
    query_serializer = RateQuerySerializer

    @extend_schema(
        operation_id="get_answer_rate",
        summary="Get the weekly answer rate",
        tags=["gaps"],
        parameters=[RateQuerySerializer],
        responses=replies(200, AnswerRateSerializer),
    )
    def get(self, request: Request) -> Response:
        """Needs `gaps:read`. It counts the questions in the project's conversations."""
        project, weeks, by = self.token.project, self.query["weeks"], self.query.get("by")
        (whole,) = weekly_counts(project, weeks=weeks)
        parts = weekly_counts(project, weeks=weeks, by=by) if by else []
        groups = [{"id": each.key and str(each.key), "name": each.name, **_weeks(each)} for each in parts]
        return Response({**_weeks(whole), "groups": groups})
