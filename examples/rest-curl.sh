#!/bin/sh
# Reports a gap. Needs KEBIVO_TOKEN. The key makes curl's retries, or a second run, store it only once.
curl --silent --show-error --fail-with-body --retry 3 "${KEBIVO_URL:-http://127.0.0.1:8000}/api/v1/feedback" \
  --header "Authorization: Bearer ${KEBIVO_TOKEN:?Set KEBIVO_TOKEN}" \
  --header "Content-Type: application/json" \
  --header "Idempotency-Key: conversation-42-turn-3" \
  --data '{"event_type": "knowledge_gap", "question": "Can I carry leave over?", "tags": ["leave"]}'
