from django.apps import AppConfig


class CoreConfig(AppConfig):
    name = "kebivo.core"
    verbose_name = "Set-up"

    def ready(self) -> None:
        from kebivo.core.items.claims import watch_membership
        from kebivo.core.jobs.registry import register_jobs
        from kebivo.core.notifications.registry import register_notices

        watch_membership()
        register_jobs(f"{self.name}.tasks")
        register_notices(
            "kebivo.core.notifications.alerts",
            "kebivo.core.notifications.bursts",
            "kebivo.core.notifications.destinations",
            "kebivo.core.notifications.notices",
            "kebivo.core.notifications.personal",
        )
