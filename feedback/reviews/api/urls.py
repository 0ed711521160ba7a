from django.urls import path

from feedback.reviews.api import rejections, runs

urlpatterns = [
    path("runs", runs.RunsView.as_view()),
    path("runs/<uuid:run_id>", runs.RunView.as_view()),
    path("runs/<uuid:run_id>/feedback", runs.RejectView.as_view()),
    path("pipelines/<str:pipeline>/evaluate", runs.EvaluateView.as_view()),
    path("feedback/inbox", rejections.InboxView.as_view()),
    path("feedback/inbox/<uuid:record_id>", rejections.InboxRejectionView.as_view()),
    path("feedback/inbox/<uuid:record_id>/review", rejections.ReviewView.as_view()),
    path("feedback/proposals", rejections.ProposalsView.as_view()),
    path("feedback/proposals/<uuid:record_id>/publish", rejections.PublishView.as_view()),
    path("feedback/<uuid:record_id>", rejections.RejectionView.as_view()),
    path("feedback/<uuid:record_id>/status", rejections.StatusView.as_view()),
    path("feedback/<uuid:record_id>/detect-gap", rejections.DetectGapView.as_view()),
]
