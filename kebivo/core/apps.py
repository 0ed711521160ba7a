from django.apps import AppConfig


class CoreConfig(AppConfig):
    name = "kebivo.core"
    verbose_name = "Set-up"

    def ready(self) -> None:
        from kebivo.core.jobs.registry import register_jobs

        register_jobs(f"{self.name}.tasks")
