"""The model for questions. It is read from its makers' own weights, as the reranker is."""

import json
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from kebivo.nlp.embeddings import TOKENS_AT_ONCE, Model, Vectors, model_file, of_length_one, runtime


class MPNet(Model):
    def _open(self) -> Any:
        onnxruntime, options = runtime()
        from safetensors.numpy import load_file

        from kebivo.nlp.bert_graph import assembled
        from kebivo.nlp.mpnet_graph import lines_of

        with model_file(self.name, "config.json") as file:
            config = dict(json.loads(Path(file).read_bytes()))
        lines, self._heads = list(lines_of(config)), int(config["num_attention_heads"])
        with model_file(self.name, "model.safetensors") as file:
            weights = {key: each.astype(np.float32, copy=False) for key, each in load_file(file).items()}
            graph, names = assembled(lines, weights)
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(weights[key]) for key in names]
        options.add_external_initializers(names, values)
        return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])

    def _batches(self, by_length: list[list[int]]) -> Iterator[list[list[int]]]:
        for length, group in groupby(by_length, key=len):
            texts, most = list(group), TOKENS_AT_ONCE // length
            yield from (texts[start : start + most] for start in range(0, len(texts), most))

    def _run(self, tokens: list[list[int]]) -> Vectors:
        from kebivo.nlp.mpnet_graph import inputs_for

        ids = np.array(tokens, np.int64)
        [states] = self.session.run(None, inputs_for(ids, self._heads))
        return of_length_one(states.reshape(*ids.shape, -1).sum(axis=1))
