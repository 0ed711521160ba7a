from django.apps import AppConfig


class KnowledgeConfig(AppConfig):
    name = "knowledge"

    def ready(self) -> None:
        from kebivo.core.jobs.registry import register_jobs

        register_jobs(f"{self.name}.tasks")
