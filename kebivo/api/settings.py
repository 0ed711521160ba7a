"""Settings of Django REST framework and its OpenAPI schema."""

from typing import Any

REST_FRAMEWORK: dict[str, Any] = {
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": ["kebivo.api.parsers.LimitedJsonParser"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "kebivo.api.parsers.AlwaysJson",
    "DEFAULT_AUTHENTICATION_CLASSES": ["kebivo.api.authentication.BearerAuthentication"],
    "DEFAULT_THROTTLE_CLASSES": ["kebivo.api.throttling.TokenRateThrottle"],
    "DEFAULT_PERMISSION_CLASSES": ["kebivo.api.permissions.HasScope"],
    "DEFAULT_PAGINATION_CLASS": "kebivo.api.pagination.NumberedPagination",
    "EXCEPTION_HANDLER": "kebivo.api.exception_handler.handle_exception",
    "UNAUTHENTICATED_USER": None,
}
SPECTACULAR_SETTINGS: dict[str, Any] = {
    "TITLE": "Kebivo",
    "DESCRIPTION": "Report what an agent got wrong. Every route needs a project's token.",
    "VERSION": "1",
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_PATCH": False,
    "POSTPROCESSING_HOOKS": [],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None},
}
