"""What intake is compared with: a bare Django view that does one INSERT, with no middleware and no ORM.

It has Kebivo's server, pool of threads and durability. Each thread keeps its connection for good, and never checks it.
"""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import connection
from django.http import JsonResponse
from django.urls import path

from kebivo import environment
from kebivo.site.threads import THREADS, answer_whole

database = {**environment.database(environment.open_data_folder()), "CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": False}
settings.configure(ROOT_URLCONF=__name__, ALLOWED_HOSTS=["*"], SECRET_KEY="x", DATABASES={"default": database})


def insert(request):
    with connection.cursor() as cursor:
        cursor.execute("INSERT INTO baseline (question) VALUES (%s)", [json.loads(request.body)["question"]])
    return JsonResponse({"status": "accepted"}, status=202)


def insert_in_turn(request):
    """SQLite has one writer, and puts the others to sleep. A lock wakes the next one sooner."""
    with one_writer:
        return insert(request)


one_writer = threading.Lock()
urlpatterns = [path("api/v1/feedback", insert), path("in-turn", insert_in_turn)]
wsgi, threads = get_wsgi_application(), ThreadPoolExecutor(THREADS)


async def application(scope, receive, send):
    if scope["type"] == "http":
        await answer_whole(wsgi, threads, scope, (await receive())["body"], send)
