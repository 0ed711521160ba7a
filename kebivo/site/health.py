from django.db import Error, connection
from django.http import HttpRequest, JsonResponse

from kebivo.core.database import is_migrated


def live(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"status": "ok"})


def ready(request: HttpRequest) -> JsonResponse:
    try:
        cause = "" if is_migrated() else "The database is not migrated."
    except Error:
        connection.close()
        cause = "The database doesn't answer."
    if cause:
        return JsonResponse({"status": "unavailable", "cause": cause}, status=503, headers={"Retry-After": "2"})
    return JsonResponse({"status": "ok"})
