"""Walks every URL that the console has, so that a new page can't forget whose items it shows."""

import io
import re
from itertools import islice
from urllib.parse import urljoin

import pytest
from django.apps import apps
from django.contrib import admin
from django.contrib.messages import get_messages
from django.db import connection
from django.urls import URLResolver, get_resolver

from audit.checks.behaviour.written import save_test
from audit.models import Exemption, MessageRule, WrittenTest
from feedback.coverage.uploads import upload_questions
from feedback.gaps.status import resolve_group
from feedback.topics.changing import move_gap
from kebivo.core.items.undo import Recorder
from kebivo.core.models import Agent, Destination, Guess, Project, User
from kebivo.core.tokens import create_token
from kebivo.site.imports.changes import upload_file
from knowledge.models import ProjectLink
from tests.support.audits import message

SECRET = "confidential"
ENDS_THE_VISIT = ("logout",)


def routes(patterns, prefix=""):
    for each in patterns:
        route = prefix + str(each.pattern)
        yield from routes(each.url_patterns, route) if isinstance(each, URLResolver) else [(route, each.name)]


def console_urls(undo):
    patterns = get_resolver().url_patterns  # first, since loading the URLs fills the admin's registry
    models = {f"admin/{m._meta.app_label}/{m._meta.model_name}/": m for m in admin.site._registry}
    for route, name in routes(patterns):
        if route.startswith("admin/") and name not in ENDS_THE_VISIT and "(?P" not in route:
            model = models.get("/".join(route.split("/")[:3]) + "/")
            ids = list(model._base_manager.values_list("pk", flat=True)) if model else [undo.pk]
            assert ids, f"Give the owner a {model.__name__}, so that its pages are tested."
            yield from {"/" + re.sub(r"<[^>]+>", str(pk), route) for pk in ids}


def stored_models():
    skipped = ("sessions", "django_q")
    return [model for model in apps.get_models(True) if model._meta.app_label not in skipped and model is not Guess]


def everything():
    """In plain SQL, which takes a tenth of the time."""
    with connection.cursor() as cursor:

        def rows_of(table):
            cursor.execute(f'SELECT * FROM "{table}"')
            return sorted(map(repr, cursor.fetchall()))

        return {table: rows_of(table) for table in {model._meta.db_table for model in stored_models()}}


def all_that_it_shows(client, reply, visited):
    """With its messages, and the page that it leads to unless that was read before. Most lead to Home."""
    shown = reply.getvalue() + " ".join(map(str, get_messages(reply.wsgi_request))).encode()
    client.cookies.pop("messages", None)  # as showing them would
    if reply.status_code in (301, 302):
        address = urljoin(reply.wsgi_request.get_full_path(), reply["Location"])
        if address not in visited:
            visited.add(address)
            shown += all_that_it_shows(client, client.get(address), visited)
    return shown.lower()


@pytest.fixture
def undo(report, hr_mail, handbook, reject, pipeline, project, hr, owner):
    """The owner's team has one of everything, and each is named with the secret."""
    reject(rejection_reason=f'Never say "{SECRET}"', producing_node_id=SECRET)
    pipeline.evals.create(name=SECRET, eval_type="not_contains", config={"value": SECRET})
    handbook.write({f"_audit/tests/{SECRET}.yaml": "{}", f"{SECRET}.md": "[[gone]]"}).set(name=SECRET)
    handbook.log(message(f"{SECRET} in /srv/x/y.txt", agent=SECRET)).audit("notes,rules,behaviour")
    handbook.row.posted_events.create(event_id="1", agent=SECRET, time="2026-01-01T00:00Z", body={"text": SECRET})
    ProjectLink.objects.create(project=project, knowledge_base=handbook.row)
    handbook.row.refresh_from_db()
    upload_questions(handbook.row, io.BytesIO(f"question\n{SECRET}".encode()), by=owner, name=SECRET)
    upload_file(project, f"question\n{SECRET}".encode(), name=SECRET)
    MessageRule.objects.create(name=SECRET, text="x", team=hr)
    Exemption.objects.create(code="server_path", value=SECRET, team=hr)
    agent = Agent.objects.create(name=SECRET, team=hr, endpoint_type="command")
    keys = {"question": SECRET, "must_contain": [SECRET]}
    save_test(WrittenTest(knowledge_base=handbook.row, name=SECRET, team=hr, agent=agent, keys=keys), by=owner)
    project.rules.create(name=SECRET, tags=["other"])
    create_token(project, scopes=["gaps:read"], name=SECRET)
    for rows in (Project.objects, Destination.objects, project.pipelines, User.objects.filter(pk=owner.pk)):
        rows.update(name=SECRET)
    project.reroutings.create(state="previewed")
    move_gap(report(f"{SECRET} too", tags=[SECRET]), SECRET, by=owner)
    recorder = Recorder()
    with recorder.changing(group := report(SECRET, tags=[SECRET])):
        resolve_group(group, by=owner, note=SECRET)
    return recorder.save(SECRET, by=owner)


def test_an_outsider_sees_nothing_and_changes_nothing(undo, outsider, administrator, signed_in):
    client, urls, visited = signed_in(outsider), list(console_urls(undo)), set()
    before = everything()
    ids = [pk for model in admin.site._registry for pk in model._base_manager.values_list("pk", flat=True)]
    fields = [
        {"app_label": model._meta.app_label, "model_name": model._meta.model_name, "field_name": field.name}
        for model in admin.site._registry
        for field in model._meta.get_fields()
        if field.is_relation and field.concrete
    ]

    for url in urls:
        queries = (
            fields if "autocomplete" in url else [{}, {"status": "all", "q": "conf"}, {"s": "conf", "extended": 1}]
        )
        for query in queries:
            assert SECRET.encode() not in all_that_it_shows(client, client.get(url, query), visited), url
        for action in ("dismiss", "claim", "revoke"):
            ticked = [pk for pk in ids if isinstance(pk, int) == ("/audit/" in url)]
            reply = client.post(url, {"do": action, "post": "yes", "action": action, "_selected_action": ticked})
            assert SECRET.encode() not in all_that_it_shows(client, reply, visited), url

    assert everything() == before
    client = signed_in(administrator)
    seen = (url for url in urls if SECRET.encode() in client.get(url).getvalue())
    assert len(list(islice(seen, 60))) == 60
