"""Settings of the console's theme, django-unfold."""

from typing import Any

UNFOLD: dict[str, Any] = {
    "SITE_TITLE": "Kebivo",
    "SITE_HEADER": "Kebivo",
    "SITE_URL": None,
    "SHOW_VIEW_ON_SITE": False,
    "STYLES": ["/static/kebivo/console.css", "/static/kebivo/charts.css"],
    "SCRIPTS": ["/static/kebivo/console.js", "/static/kebivo/charts.js"],
    "SITE_SYMBOL": "fact_check",
    "SITE_FAVICONS": [{"rel": "icon", "type": "image/svg+xml", "href": "/static/kebivo/icon.svg"}],
    "SIDEBAR": {"navigation": "kebivo.console.menu.sidebar"},
}
