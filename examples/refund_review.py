"""Plays the reviewer of refund_pipeline.py: rejects its draft, then waits for someone to accept the correction."""

import os
import time
import uuid

from langgraph.pregel.remote import RemoteGraph
from langgraph.types import Command

from kebivo.client import Kebivo

graph = RemoteGraph("refund", url=os.environ.get("LANGGRAPH_URL", "http://127.0.0.1:2024"))
kebivo = Kebivo("refund-reply")
thread = {"configurable": {"thread_id": str(uuid.uuid4())}}

print("Draft:", graph.invoke({"request": "a late parcel"}, thread)["text"])
record_id = graph.invoke(Command(resume='Never say "guaranteed".'), thread)["record_id"]
print("Rejected. Accept its correction under Rejections in Kebivo.", flush=True)
while (record := kebivo.record(record_id))["feedback_status"] == "correcting":
    time.sleep(0.5)
print("Sent:", kebivo.resume(record_id, graph)["text"])
