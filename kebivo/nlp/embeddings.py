"""The sentence model, on ONNX Runtime."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]
MAX_TOKENS = 192
BATCH = 32


class Model:
    def __init__(self, name: str) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read at import; without it, it reports to its makers
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self.name = name
        self.tokenizer: Any = Tokenizer.from_file(_file(name, "tokenizer.json")).compile()
        self.session = onnxruntime.InferenceSession(_file(name, "onnx/model.onnx"), options, ["CPUExecutionProvider"])

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One vector of length 1 for each text. Texts of like length go together, which saves padding."""
        tokens = [self._tokens(text) for text in texts]
        order = sorted(range(len(texts)), key=lambda n: len(tokens[n]))
        batches = [
            self._run([tokens[n] for n in order[start : start + BATCH]]) for start in range(0, len(order), BATCH)
        ]
        return np.concatenate(batches)[np.argsort(order)] if batches else np.empty((0, 0), np.float32)

    def _tokens(self, text: str) -> list[int]:
        ids: list[int] = list(self.tokenizer.encode(text[:4000], padding=None, truncation=None).ids)
        return ids if len(ids) <= MAX_TOKENS else [*ids[: MAX_TOKENS - 1], ids[-1]]

    def _run(self, tokens: list[list[int]]) -> Vectors:
        ids = np.zeros((len(tokens), max(map(len, tokens))), np.int64)
        mask = np.zeros_like(ids)
        for row, each in enumerate(tokens):
            ids[row, : len(each)], mask[row, : len(each)] = each, 1
        given = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        states = self.session.run(None, {each.name: given[each.name] for each in self.session.get_inputs()})[0]
        sums: Vectors = np.einsum("btd,bt->bd", states, mask.astype(np.float32))
        lengths: Vectors = np.linalg.norm(sums, axis=1, keepdims=True)
        return (sums / lengths).astype(np.float32)


def _file(model: str, name: str) -> str:
    if (folder := Path(model).expanduser()).is_dir():
        return str(folder / name if (folder / name).exists() else folder / Path(name).name)
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    cached = try_to_load_from_cache(model, name)
    return cached if isinstance(cached, str) else str(hf_hub_download(model, name))


def packed(vector: Vectors) -> bytes:
    return vector.astype(np.float16).tobytes()


def unpacked(blobs: Sequence[Any]) -> Vectors:
    return np.frombuffer(b"".join(blobs), np.float16).reshape(len(blobs), -1).astype(np.float32)
