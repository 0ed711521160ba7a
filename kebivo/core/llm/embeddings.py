"""Loads the sentence model once for each process. Only workers and commands do, never the web server."""

import threading
import time
from typing import TYPE_CHECKING

from django.conf import settings

from kebivo.core.models import Installation
from kebivo.lib.text import one_line

if TYPE_CHECKING:
    from kebivo.nlp.embeddings import Model

RETRY_SECONDS = 600
WORKER_WAITS_SECONDS = 10
TURNED_OFF = "The sentence model is turned off (KEBIVO_EMBEDDING_MODEL)."


class NoModel(Exception):
    pass


class _Load(threading.Thread):
    def __init__(self, wanted: str) -> None:
        super().__init__(daemon=True)
        self.wanted, self.started_at = wanted, time.monotonic()
        self.model: Model | None = None
        self.problem = f"The sentence model {wanted} is still being fetched."
        self.start()

    def run(self) -> None:
        try:
            from kebivo.nlp.embeddings import Model

            self.model = Model(self.wanted)
        except Exception as error:
            cause = one_line(str(error).strip().partition("\n")[0], 1000)
            self.problem = f"The sentence model {self.wanted} could not be loaded: {cause}"

    @property
    def is_worth_repeating(self) -> bool:
        return not (self.model or self.is_alive()) and time.monotonic() - self.started_at > RETRY_SECONDS


_loads: dict[str, _Load] = {}


def load_model(*, patience: float = 600) -> "Model":
    """Raises NoModel with the cause. A slow download is waited for until it is `patience` seconds old, and goes on."""
    if not (name := settings.EMBEDDING_MODEL):
        raise NoModel(TURNED_OFF)
    if name not in _loads or _loads[name].is_worth_repeating:
        _loads[name] = _Load(name)
    load = _loads[name]
    load.join(max(0.0, load.started_at + patience - time.monotonic()))
    if load.model is None:
        raise NoModel(load.problem)
    return load.model


def workers_model() -> "Model | None":
    """Also leaves word for the console of why there is none."""
    try:
        model, problem = load_model(patience=WORKER_WAITS_SECONDS), ""
    except NoModel as error:
        model, problem = None, str(error)
    if Installation.objects.exclude(model_problem=problem).exists():
        Installation.objects.update(model_problem=problem)
    return model


def model_problem() -> str:
    if not settings.EMBEDDING_MODEL:
        return TURNED_OFF
    return Installation.objects.values_list("model_problem", flat=True).first() or ""
