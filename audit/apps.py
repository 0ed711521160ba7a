from django.apps import AppConfig


class AuditConfig(AppConfig):
    name = "audit"

    def ready(self) -> None:
        from kebivo.core.jobs.registry import register_jobs
        from kebivo.core.notifications.registry import register_notices

        register_jobs(f"{self.name}.tasks")
        register_notices("audit.reporting.digest_notice", "audit.reporting.mail")
