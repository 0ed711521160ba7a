from django.apps import AppConfig


class AuditConfig(AppConfig):
    name = "audit"

    def ready(self) -> None:
        from kebivo.core.jobs.registry import register_jobs

        register_jobs(f"{self.name}.tasks")
