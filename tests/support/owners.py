"""The demo company, served with its three owners."""

from tests.support.cast import PASSWORD
from tests.support.embeddings import MODEL
from tests.support.servers import wait_for

NAMES = {"hr-lead": "HR lead", "it-lead": "IT lead", "founder": "Founder"}


def serve_demo(site, **env):
    """Returns once the worker has done its part."""
    site.serve("--demo", KEBIVO_EMBEDDING_MODEL=MODEL, **env)
    site.python(
        "for user in User.objects.all():\n"
        f"    user.name = {NAMES!r}[user.email.partition('@')[0]]\n"
        f"    user.is_superuser = user.name == 'Founder'; user.set_password({PASSWORD!r}); user.save()"
    )
    wait_for((site.data / "demo/finished-with").read_text, "the worker's part of the demo", timeout=180)
    return site
