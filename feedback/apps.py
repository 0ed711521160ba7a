from django.apps import AppConfig


class FeedbackConfig(AppConfig):
    name = "feedback"

    def ready(self) -> None:
        from kebivo.core.jobs.registry import register_jobs
        from kebivo.core.notifications.registry import register_notices

        register_jobs(f"{self.name}.tasks")
        register_notices("feedback.gaps.notices", "feedback.gaps.weekly_digest", "feedback.reviews.notices")
        register_notices("feedback.gaps.backlog.notices")
