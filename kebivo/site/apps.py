from django.apps import AppConfig


class SiteConfig(AppConfig):
    name = "kebivo.site"
    verbose_name = "Set-up"

    def ready(self) -> None:
        from kebivo.core.jobs.registry import register_jobs

        register_jobs(f"{self.name}.tasks")
