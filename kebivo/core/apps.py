from django.apps import AppConfig


class CoreConfig(AppConfig):
    name = "kebivo.core"
    verbose_name = "Set-up"
