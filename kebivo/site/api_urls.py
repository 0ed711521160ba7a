from django.urls import path, re_path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView

from audit.api import ActivityView
from feedback.gaps.api import FeedbackView, GroupsView
from kebivo.core.api.views import unknown_route
from kebivo.site import health

urlpatterns = [
    path("api/v1/feedback", FeedbackView.as_view()),
    path("api/v1/groups", GroupsView.as_view()),
    path("api/v1/activity", ActivityView.as_view()),
    path("api/v1/schema", SpectacularAPIView.as_view(), name="schema"),
    path("api/v1/docs", SpectacularSwaggerSplitView.as_view(url_name="schema"), name="api-docs"),
    re_path(r"^api/v1(?:/|$)", unknown_route),
    path("health/live", health.live),
    path("health/ready", health.ready),
]
