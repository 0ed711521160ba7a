"""The demo company, served with its three owners."""

from tests.support.cast import PASSWORD
from tests.support.embeddings import MODEL
from tests.support.servers import wait_for

NAMES = {"hr-lead": "HR lead", "it-lead": "IT lead", "founder": "Founder"}


def serve_demo(site):
    site.serve("--demo", KEBIVO_EMBEDDING_MODEL=MODEL)
    site.python(
        "for user in User.objects.all():\n"
        f"    user.name = {NAMES!r}[user.email.partition('@')[0]]\n"
        f"    user.is_superuser = user.name == 'Founder'; user.set_password({PASSWORD!r}); user.save()"
    )
    wait_for(lambda: site.python("print(Cutting.objects.filter(model='').count())") == "0", "the notes' vectors")
    return site
