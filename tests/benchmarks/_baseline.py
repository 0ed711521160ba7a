"""What intake is compared with: a bare Django view that does one INSERT, under Django's stock ASGI handler."""

import json

from django.conf import settings
from django.core.asgi import get_asgi_application
from django.db import connection
from django.http import JsonResponse
from django.urls import path

from kebivo import environment

# Django's own advice under ASGI, where each request has a thread of its own, is to keep no connection.
database = {**environment.database(environment.open_data_folder()), "CONN_MAX_AGE": 0, "CONN_HEALTH_CHECKS": False}
settings.configure(ROOT_URLCONF=__name__, ALLOWED_HOSTS=["*"], SECRET_KEY="x", DATABASES={"default": database})


def insert(request):
    with connection.cursor() as cursor:
        cursor.execute("INSERT INTO baseline (question) VALUES (%s)", [json.loads(request.body)["question"]])
    return JsonResponse({"status": "accepted"}, status=202)


urlpatterns = [path("api/v1/feedback", insert)]
application = get_asgi_application()
