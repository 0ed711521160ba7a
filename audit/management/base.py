from datetime import datetime
from difflib import get_close_matches

from django.conf import settings

from kebivo.core.database import database_exists, prepare_database
from kebivo.core.ids import new_id
from kebivo.core.management.base import KebivoCommand
from kebivo.lib.errors import Refusal
from knowledge.models import KnowledgeBase


class AuditCommand(KebivoCommand):
    needs_database = False
    failure_status = 2

    def all_set_up(self) -> list[KnowledgeBase]:
        if not database_exists():
            return []
        prepare_database()
        return list(KnowledgeBase.objects.all())

    def choose(self, name: str | None, known: list[KnowledgeBase]) -> list[KnowledgeBase]:
        if chosen := [each for each in known if name in (None, each.name)]:
            return chosen
        if name is None:
            raise Refusal(f"No knowledge base is set up in the data folder {settings.DATA_DIR}.")
        close = get_close_matches(name, [each.name for each in known], n=1)
        hint = f" Did you mean {close[0]!r}?" if close else ""
        raise Refusal(f"{name!r} is no folder, and no knowledge base in the data folder {settings.DATA_DIR}.{hint}")

    def send_digest(self, knowledge_base: KnowledgeBase, now: datetime) -> None:
        from audit.reporting.digest_notice import post_digest
        from kebivo.core.notifications.sending import send_at_once

        if not knowledge_base.digest_to.exists():
            raise Refusal(f"The digest of {knowledge_base} has no destination. Give it one under `digest: to`.")
        key = f"digest:{new_id()}"
        post_digest(knowledge_base, now=now, key=key, may_repeat=True)
        if problems := send_at_once(key):
            raise Refusal(f"The digest of {knowledge_base} is waiting for another try. {' '.join(problems)}")
