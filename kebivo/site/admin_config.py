from django.contrib.admin.apps import SimpleAdminConfig


class ConsoleConfig(SimpleAdminConfig):
    """The admin pages are found when the URLs load, so that commands start without importing them."""

    default_site = "kebivo.site.admin_site.ConsoleSite"
