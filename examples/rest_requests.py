"""Reports a gap with requests: KEBIVO_TOKEN=… python rest_requests.py "Can I carry leave over?" """

import os
import sys
import uuid

import requests
from requests.adapters import HTTPAdapter, Retry

URL = os.environ.get("KEBIVO_URL", "http://127.0.0.1:8000")

session = requests.Session()
session.headers["Authorization"] = f"Bearer {os.environ['KEBIVO_TOKEN']}"
# Retrying a POST is safe, because every try carries the same idempotency key.
retries = Retry(total=5, backoff_factor=0.5, status_forcelist=[429, 503], allowed_methods=["POST"])
session.mount(URL, HTTPAdapter(max_retries=retries))


def report_gap(question: str, **details: object) -> str:
    reply = session.post(
        f"{URL}/api/v1/feedback",
        json={"event_type": "knowledge_gap", "question": question, **details},
        headers={"Idempotency-Key": str(uuid.uuid4())},
        timeout=30,
    )
    if not reply.ok:
        raise RuntimeError(reply.text)
    return reply.json()["event_id"]


if __name__ == "__main__":
    print(report_gap(sys.argv[1], agent_id="support-agent"))
