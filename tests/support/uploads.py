"""Sample exports, and an administrator who uploads them in the console."""

import html
import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from kebivo.site.imports.working import import_waiting
from kebivo.site.models import Import
from tests.support.conversations import ANSWER, DECLINE, LEAVE, VPN

ADD = "/admin/site/import/add/"
TICKETS = f"""Helpdesk export

Id;Subject;Description;Requester;Created at;Status
1;{LEAVE};We expect twins;ann;25/03/2025 09:30;solved
2;{VPN};<b>It fails</b>;bob;03/04/2025 10:00;open
3;;Nothing;cy;04/04/2025 10:00;open
"""
CHATS = f"""Chat ID,Date,User,Question,Bot answer
c1,2025-03-04 09:00,ann,{LEAVE},"{ANSWER}"
c2,2025-03-05 09:00,bob,{VPN},{DECLINE}
c3,2025-03-11 09:00,cy,{LEAVE},"{ANSWER}"
c4,,di,{LEAVE},"{ANSWER}"
"""
LOG = json.dumps(
    {
        "created": 1741078800,
        "messages": [{"role": "user", "content": VPN}],
        "choices": [{"message": {"role": "assistant", "content": DECLINE}}],
    }
)


class Uploaded:
    def __init__(self, client, project, content):
        self.client = client
        file = SimpleUploadedFile("export.csv", content.encode() if isinstance(content, str) else content)
        self.reply = client.post(ADD, {"project": project.pk, "file": file})
        self.url = self.reply.get("Location")

    @property
    def row(self):
        return Import.objects.get(pk=self.url.split("/")[-3])

    @property
    def page(self):
        return html.unescape(self.client.get(self.url).text)

    def fields(self):
        form = self.client.get(self.url).context["form"]
        return {field.name: field.value() for field in form if field.value() not in (None, False) or field.is_hidden}

    def press(self, button, **changes):
        return self.client.post(self.url, {**self.fields(), "do": button, **changes}, follow=True)

    def finish(self):
        self.press("import")
        import_waiting()
        return self.page


@pytest.fixture
def upload(administrator, signed_in, project):
    client = signed_in(administrator)
    return lambda content: Uploaded(client, project, content)
