from django.conf import settings
from django.db.models import Model


def console_path(item: Model) -> str:
    """Written out, because reversing the URL would make every command import the whole console."""
    return f"/admin/{item._meta.app_label}/{item._meta.model_name}/{item.pk}/change/"


def console_url(item: Model) -> str:
    """The address of an item's page, for mail and chat."""
    return settings.BASE_URL + console_path(item)
