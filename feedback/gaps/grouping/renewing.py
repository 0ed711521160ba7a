"""Makes vectors again after a change of model. No wording moves, so merges and splits stay as they are."""

from django.db import transaction
from django.db.models import QuerySet

from feedback.gaps.grouping.fingerprints import NO_MODEL
from feedback.gaps.grouping.question_model import QuestionModel
from feedback.gaps.locking import lock_project
from feedback.gaps.models import Fingerprint
from kebivo.core.bulk import update_rows
from kebivo.core.models import Project

BATCH_SIZE = 100
"""Small, since new reports wait for the same worker."""
VECTORS = ("model", "serial", "vector", "search_model", "search_vector")


def outdated(project: Project, wanted: str, *, column: str = "model") -> QuerySet[Fingerprint] | None:
    """The wordings from one other model. It steps through the index's few names, and scans nothing."""
    wordings = Fingerprint.objects.filter(project=project)
    names = wordings.order_by(column).values_list(column, flat=True)
    name: str | None = ""
    while name in ("", wanted, NO_MODEL):
        name = names.filter(**{f"{column}__gt": name}).first()
    return None if name is None else wordings.filter(**{column: name})


def renew_if_few(project: Project, model: QuestionModel, *, most: int) -> bool:
    """Whether all of the project's vectors are now this model's. Until then, a new wording can't be compared."""
    while (wordings := outdated(project, model.name)) is not None:
        if wordings[most:].exists():
            return False
        renew_some(project, wordings, model)
    return True


def renew_some(project: Project, wordings: QuerySet[Fingerprint], model: QuestionModel) -> None:
    from feedback.gaps.grouping.matching import Matcher

    if not (found := list(wordings.order_by("serial", "pk")[:BATCH_SIZE])):
        return
    matcher = Matcher(project.pk, model, {each.digest: each.question for each in found})
    with transaction.atomic():
        lock_project(project.pk)
        found = list(wordings.filter(pk__in=[each.pk for each in found]).order_by("serial", "pk"))
        matcher.read_candidates()
        for each in found:
            matcher.place(each)
        update_rows(found, VECTORS)
        matcher.save_likenesses()


def renew_some_for_search(project: Project, wordings: QuerySet[Fingerprint], model: QuestionModel) -> None:
    from kebivo.nlp.embeddings import packed

    questions = dict(wordings.values_list("pk", "question")[:BATCH_SIZE])
    vectors = dict(zip(questions, model.for_search.embed(list(questions.values())), strict=True))
    with transaction.atomic():
        lock_project(project.pk)
        found = list(wordings.filter(pk__in=questions).only("pk"))  # less any that was erased meanwhile
        for each in found:
            each.search_model, each.search_vector = model.for_search.name, packed(vectors[each.pk])
        update_rows(found, ["search_model", "search_vector"])
