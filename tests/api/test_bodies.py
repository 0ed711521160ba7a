import gzip
import json

import pytest

from feedback.gaps.models import Report
from kebivo.api.parsers import BODY_LIMIT
from kebivo.core.models import Project

GAP = {"event_type": "knowledge_gap", "question": "Why?"}


def post(client, body, **headers):
    return client.generic("POST", "/api/v1/feedback", body, "application/json", **headers)


@pytest.mark.parametrize("letter", ["問", "😀"])
@pytest.mark.parametrize("is_escaped", [True, False])
def test_a_report_within_every_fields_limit_fits(api, letter, is_escaped):
    client = api()
    Project.objects.update(accept_corrections=True)
    longest = {"question": 10_000, "correction": 20_000, "previous_answer": 10_000, "context": 4_000}
    report = {"event_type": "knowledge_correction"} | {name: letter * length for name, length in longest.items()}

    reply = post(client, json.dumps(report, ensure_ascii=is_escaped).encode())

    assert reply.status_code == 202, reply.text
    assert Report.objects.get().correction == report["correction"]


@pytest.mark.parametrize("letter", ["x", "問"])
def test_more_characters_than_the_limit_are_refused(api, letter):
    assert post(api(), json.dumps({**GAP, "context": letter * BODY_LIMIT})).status_code == 413


def test_a_compressed_body_is_called_that(api):
    reply = post(api(), gzip.compress(json.dumps(GAP).encode()), HTTP_CONTENT_ENCODING="gzip")

    assert reply.status_code == 415
    assert "compressed" in reply.json()["error"]["message"]
