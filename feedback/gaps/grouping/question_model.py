"""Which model compares questions with each other. Its name is on the `vector` of each wording that has caught up.

Until the question model has been had, the sentence model stands in. It never takes over again, as a download that
fails for an hour would then have every vector made twice.
"""

from typing import TYPE_CHECKING, NamedTuple

from django.conf import settings

from feedback.gaps.grouping.similarity import QUESTION_MODELS, SENTENCE_MODELS, Thresholds
from feedback.gaps.models import Fingerprint
from kebivo.core.llm.embeddings import (
    WORKER_WAITS_SECONDS,
    model_problem,
    own_question_model,
    question_problem,
    workers_model,
)
from kebivo.core.models import Project

if TYPE_CHECKING:
    from kebivo.nlp.embeddings import Model


class QuestionModel(NamedTuple):
    encoder: "Model"
    for_search: "Model"
    """The sentence model, whose vectors can be held against notes. It may be the encoder too."""
    thresholds: Thresholds

    @property
    def name(self) -> str:
        return self.encoder.name


def question_model(sentence_model: "Model | None" = None, *, patience: float = 0) -> QuestionModel | None:
    """For workers and commands. None while questions are grouped by their wording alone."""
    if not (sentence_model := sentence_model or workers_model()):
        return None
    if own := own_question_model(patience=patience or WORKER_WAITS_SECONDS):
        return QuestionModel(own, sentence_model, QUESTION_MODELS)
    return None if _has_been_used() else QuestionModel(sentence_model, sentence_model, SENTENCE_MODELS)


def question_model_name() -> str:
    """That of the workers' `question_model()`, or empty where they have none. It loads nothing."""
    if model_problem():
        return ""
    if settings.QUESTION_MODEL and not question_problem():
        return str(settings.QUESTION_MODEL)
    return "" if _has_been_used() else str(settings.EMBEDDING_MODEL)


def is_wanted() -> bool:
    return bool(settings.QUESTION_MODEL) and Project.objects.filter(grouping=Project.Grouping.SIMILAR).exists()


def grouping_notice() -> str:
    """What the console says while questions aren't grouped as well as they could be."""
    if not question_model_name():
        waiting = "Questions are grouped by their wording alone for now. Rewordings are joined once there is a model."
        return f"{waiting} {model_problem() or question_problem()}"
    if problem := question_problem():
        return f"A smaller model groups questions for now, so fewer rewordings are joined. {problem}"
    return ""


def _has_been_used() -> bool:
    wordings = Fingerprint.objects.filter(project__in=Project.objects.all(), model=settings.QUESTION_MODEL)
    return bool(settings.QUESTION_MODEL) and wordings.exists()
