from django.urls import include, path, re_path

from audit.conversations.api import ActivityView
from audit.conversations.ratings import RatingsView
from audit.quality.api import AnswerRateView
from feedback.gaps.api import FeedbackView, GroupsView
from feedback.reviews.api.rejections import RejectionsView
from kebivo.api.documentation import docs_view, schema_view
from kebivo.api.views import unknown_route
from kebivo.site import health
from kebivo.site.metrics import metrics


class FeedbackRoute(FeedbackView, RejectionsView):
    """One path takes gap reports and lists rejections."""

    scopes = {**FeedbackView.scopes, **RejectionsView.scopes}
    body_limit = FeedbackView.body_limit


urlpatterns = [
    path("api/v1/feedback", FeedbackRoute.as_view()),
    path("api/v1/", include("feedback.reviews.api.urls")),
    path("api/v1/groups", GroupsView.as_view()),
    path("api/v1/answer-rate", AnswerRateView.as_view()),
    path("api/v1/activity", ActivityView.as_view()),
    path("api/v1/ratings", RatingsView.as_view()),
    path("api/v1/schema", schema_view, name="schema"),
    path("api/v1/docs", docs_view, name="api-docs"),
    re_path(r"^api/v1(?:/|$)", unknown_route),
    path("", include("audit.conversations.otlp.api")),
    path("metrics", metrics),
    path("health/live", health.live),
    path("health/ready", health.ready),
]
