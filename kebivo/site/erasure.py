"""Erases all that one user or conversation said, across the three apps.

The risk is a copy that is missed, or someone else's words that go too. Rows stay, so every count stands.
"""

import re
from typing import NamedTuple

from django.db import connection, transaction
from django.db.models import Q

from audit.erasure import conversations_of, erase_conversations, erase_drafted_tests, forget_groups
from feedback.coverage.uploads import erase_questions
from feedback.gaps.erasure import erase_reports
from feedback.gaps.models import Report
from feedback.reviews.erasure import erase_runs
from feedback.reviews.models import PipelineRun
from kebivo.site.imports.changes import drop_files_that_mention


class Erased(NamedTuple):
    reports: int
    runs: int
    events: int
    tests: int


def _in_metadata(key: str, ids: set[str]) -> Q:
    """A pipeline may have written an id as a JSON number."""
    numbers = [int(each) for each in ids if re.fullmatch(r"0|-?[1-9][0-9]{0,18}", each)]
    return Q(**{f"metadata__{key}__in": ids}) | Q(**{f"metadata__{key}__in": numbers})


def erase(*, user: str = "", conversation: str = "", is_dry: bool = False, spares_uploads: bool = False) -> Erased:
    """All that one user or conversation said, in every project. A user's conversations go with them."""
    own_reports = Report.objects.filter(user_reference=user) if user else Report.objects.none()
    conversations = {conversation, *own_reports.values_list("conversation_id", flat=True)} - {""}
    if user:
        conversations |= conversations_of(user)
    in_conversations = Q(conversation_id__in=conversations)
    their_runs = Q(thread_id__in=conversations) | _in_metadata("conversation_id", conversations)
    if user:
        in_conversations &= Q(user_reference="")  # another user's report in a shared conversation is theirs
        their_runs |= _in_metadata("user_reference", {user})
    reports = Report.objects.filter(Q(pk__in=own_reports) | in_conversations)
    runs = PipelineRun.objects.filter(their_runs)
    if not (is_dry or spares_uploads):
        drop_files_that_mention(user=user, conversations=conversations)
    tests = erase_drafted_tests(conversations, user=user, is_dry=is_dry)
    erased = Erased(reports.count(), runs.count(), erase_conversations(conversations, user=user, is_dry=is_dry), tests)
    if is_dry:
        return erased
    with transaction.atomic():  # the reports say what else is theirs, so they must not go alone
        erase_runs(runs)
        Report.objects.filter(conversation_id__in=conversations).update(turns=[])  # others' copies may quote them
        forget_groups(erase_reports(reports))
        erase_questions(user=user, conversations=conversations)
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # the log still holds the old pages
    return erased
