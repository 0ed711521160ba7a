"""The reranker: a cross-encoder that reads a question with a passage, on ONNX Runtime."""

import json
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from kebivo.nlp.embeddings import model_file, runtime, tokens_within
from kebivo.nlp.scripts import readable_scripts, scripts_of

QUESTION_TOKENS = 128
MAX_TOKENS = 384
MOST_REMEMBERED = 10_000
"""Pairs. After an edit, a question is held against mostly the same passages again."""


def fetch_files(name: str) -> list[str]:
    files = []
    for each in ("config.json", "tokenizer.json", "model.safetensors"):
        with model_file(name, each) as file:
            Path(file).stat()  # a folder may lack it
            files.append(file)
    return files


class Ranker:
    def __init__(self, name: str) -> None:
        onnxruntime, options = runtime()
        from safetensors.numpy import load_file
        from tokenizers import Tokenizer

        from kebivo.nlp.bert_graph import graph_of

        self.name = name
        with model_file(name, "config.json") as file:
            config = dict(json.loads(Path(file).read_bytes()))
        with model_file(name, "tokenizer.json") as file:
            self.tokenizer: Any = Tokenizer.from_file(file).compile()
        with model_file(name, "model.safetensors") as file:
            weights = {key: each.astype(np.float32, copy=False) for key, each in load_file(file).items()}
        graph, names = graph_of(config, weights)
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(weights[key]) for key in names]
        options.add_external_initializers(names, values)
        self.session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self._max_tokens = min(MAX_TOKENS, int(config["max_position_embeddings"]))
        self._remembered_score = lru_cache(MOST_REMEMBERED)(self._score)

    def rank(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """For each question and passage, how well the one answers the other. The default's run from -11 to 11."""
        return [self._remembered_score(question, passage) for question, passage in pairs]

    def can_read(self, text: str) -> bool:
        scripts = scripts_of(text)
        return bool(scripts) and scripts <= self._scripts

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        return frozenset(self.tokenizer.get_vocab())

    @cached_property
    def _scripts(self) -> frozenset[str]:
        return readable_scripts(self.vocabulary)

    def _score(self, question: str, passage: str) -> float:
        first = tokens_within(self.tokenizer, question, min(QUESTION_TOKENS, self._max_tokens // 2))
        second = tokens_within(self.tokenizer, passage, self._max_tokens - len(first) + 1)[1:]
        given = {
            "ids": np.array(first + second, np.int64),
            "types": np.array([0] * len(first) + [1] * len(second), np.int64),
            "positions": np.arange(len(first) + len(second), dtype=np.int64),
        }
        return float(self.session.run(None, given)[0][0, 0])
