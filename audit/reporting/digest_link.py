"""The digest's link. Whoever was sent the five lines may open them, though they own nothing in the knowledge base."""

from django.utils.crypto import constant_time_compare, salted_hmac

from audit.models import Run
from kebivo.core.links import console_url

PARAMETER = "digest"


def _proof(run_id: str) -> str:
    return salted_hmac(__name__, run_id, algorithm="sha256").hexdigest()[:16]


def digest_link(run: Run) -> str:
    return f"{console_url(run)}?{PARAMETER}={_proof(str(run.pk))}"


def is_from_digest(run_id: str, proof: str) -> bool:
    return constant_time_compare(proof, _proof(run_id))
