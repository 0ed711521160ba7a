from django.urls import path

from feedback.reviews.api import records, runs

urlpatterns = [
    path("runs", runs.RunsView.as_view()),
    path("runs/<uuid:run_id>", runs.RunView.as_view()),
    path("runs/<uuid:run_id>/feedback", runs.RejectView.as_view()),
    path("pipelines/<str:pipeline>/evaluate", runs.EvaluateView.as_view()),
    path("feedback/inbox", records.InboxView.as_view()),
    path("feedback/inbox/<uuid:record_id>", records.InboxRecordView.as_view()),
    path("feedback/inbox/<uuid:record_id>/review", records.ReviewView.as_view()),
    path("feedback/proposals", records.ProposalsView.as_view()),
    path("feedback/proposals/<uuid:record_id>/publish", records.PublishView.as_view()),
    path("feedback/<uuid:record_id>", records.RecordView.as_view()),
    path("feedback/<uuid:record_id>/status", records.StatusView.as_view()),
    path("feedback/<uuid:record_id>/detect-gap", records.DetectGapView.as_view()),
]
