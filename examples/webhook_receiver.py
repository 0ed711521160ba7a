"""Prints Kebivo's webhooks, once each, if their signature is right.

pip install standardwebhooks
KEBIVO_WEBHOOK_SECRET=whsec_… python webhook_receiver.py 9000
"""

import json
import os
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

from standardwebhooks import Webhook, WebhookVerificationError

MAX_BYTES = 2_000_000
verifier = Webhook(os.environ["KEBIVO_WEBHOOK_SECRET"])
seen: set[str] = set()  # keep these in your database


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(min(int(self.headers.get("Content-Length", 0)), MAX_BYTES))
        try:
            # The bytes as they came: parsing them first would change what was signed.
            notice = verifier.verify(body, dict(self.headers))
        except (WebhookVerificationError, ValueError):
            self.send_error(401)
            return
        if notice["delivery_id"] not in seen:
            seen.add(notice["delivery_id"])
            print(json.dumps(notice), flush=True)
        self.send_response(204)
        self.end_headers()


if __name__ == "__main__":
    HTTPServer(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 9000), Receiver).serve_forever()
