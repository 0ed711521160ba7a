"""Loads each local model once for each process. Workers and commands do, never the web server."""

import logging
import threading
import time
from collections.abc import Callable
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from django.conf import settings

from kebivo.core.models import Installation
from kebivo.lib.text import one_line

if TYPE_CHECKING:
    from kebivo.nlp.embeddings import Model
    from kebivo.nlp.ranking import Ranker

RETRY_SECONDS = 600
WORKER_WAITS_SECONDS = 10
TURNED_OFF = "The sentence model is turned off (KEBIVO_EMBEDDING_MODEL)."
RANKER_TURNED_OFF = "The reranker is turned off (KEBIVO_RERANK_MODEL)."
logger = logging.getLogger(__name__)


class NoModel(Exception):
    pass


class _Load(threading.Thread):
    def __init__(self, called: str, make: Callable[[str], Any], wanted: str) -> None:
        super().__init__(daemon=True)
        self.called, self.make, self.wanted, self.started_at = called, make, wanted, time.monotonic()
        self.model: Any = None
        self.problem = f"The {called} {wanted} is still being fetched."
        self.start()

    def run(self) -> None:
        try:
            self.model = self.make(self.wanted)
        except Exception as error:
            cause = one_line(str(error).strip().partition("\n")[0], 1000)
            self.problem = f"The {self.called} {self.wanted} could not be loaded: {cause}"

    @property
    def is_worth_repeating(self) -> bool:
        return not (self.model or self.is_alive()) and time.monotonic() - self.started_at > RETRY_SECONDS


_loads: dict[tuple[str, str], _Load] = {}


def _load(called: str, maker: str, name: str, patience: float) -> Any:
    """`maker` is named and not imported, as the web server imports this module."""
    if (key := (maker, name)) not in _loads or _loads[key].is_worth_repeating:
        _loads[key] = _Load(called, lambda wanted: resolve_name(maker)(wanted), name)
    load = _loads[key]
    load.join(max(0.0, load.started_at + patience - time.monotonic()))
    if load.model is None:
        raise NoModel(load.problem)
    return load.model


def load_model(*, patience: float = 600) -> "Model":
    """Raises NoModel with the cause. A slow download is waited for until it is `patience` seconds old, and goes on."""
    if not (name := settings.EMBEDDING_MODEL):
        raise NoModel(TURNED_OFF)
    model: Model = _load("sentence model", "kebivo.nlp.embeddings:Model", name, patience)
    return model


def why_ranker_is_off() -> str:
    """Empty while it is on."""
    if not settings.EMBEDDING_MODEL:
        return TURNED_OFF
    return "" if settings.RERANK_MODEL else RANKER_TURNED_OFF


def load_ranker(*, patience: float = 600) -> "Ranker":
    """As `load_model`."""
    if cause := why_ranker_is_off():
        raise NoModel(cause)
    ranker: Ranker = _load("reranker", "kebivo.nlp.ranking:Ranker", settings.RERANK_MODEL, patience)
    return ranker


def fetch_ranker() -> None:
    """Only its files, so that a worker which never needs it spends no memory on it."""
    try:
        _load("reranker", "kebivo.nlp.ranking:fetch_files", settings.RERANK_MODEL, WORKER_WAITS_SECONDS)
    except NoModel as error:
        logger.warning("%s", error)


def workers_model() -> "Model | None":
    """Also leaves word for the console of why there is none."""
    try:
        model, problem = load_model(patience=WORKER_WAITS_SECONDS), ""
    except NoModel as error:
        model, problem = None, str(error)
    if Installation.objects.exclude(model_problem=problem).exists():
        Installation.objects.update(model_problem=problem)
    return model


def own_question_model(*, patience: float) -> "Model | None":
    """None where it is off. Where it can't be had, it also leaves word for the console."""
    if not settings.QUESTION_MODEL:
        return None
    model: Model | None
    try:
        model, problem = _load("question model", "kebivo.nlp.mpnet:MPNet", settings.QUESTION_MODEL, patience), ""
    except NoModel as error:
        model, problem = None, str(error)
    if Installation.objects.exclude(question_problem=problem).exists():
        Installation.objects.update(question_problem=problem)
    return model


def question_problem() -> str:
    if not settings.QUESTION_MODEL:
        return ""
    return Installation.objects.values_list("question_problem", flat=True).first() or ""


def model_problem() -> str:
    if not settings.EMBEDDING_MODEL:
        return TURNED_OFF
    return Installation.objects.values_list("model_problem", flat=True).first() or ""
