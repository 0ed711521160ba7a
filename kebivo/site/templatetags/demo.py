"""Says on every page that the demo's data is made up."""

from typing import Any

from django import template

from kebivo.site.demo.folder import demo_folder

register = template.Library()


@register.inclusion_tag("site/demo_notice.html", takes_context=True)
def demo_notice(context: template.Context) -> dict[str, Any]:
    """Only an administrator is told of a place on the server."""
    folder, user = demo_folder(), context.get("user")
    is_demo = (folder / "setup.yaml").exists()
    return {"is_demo": is_demo, "notes": folder / "handbook" if user and user.is_superuser else ""}
