"""The sentence model, on ONNX Runtime."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kebivo.nlp.classifiers.languages import is_english
from kebivo.nlp.scripts import readable_scripts, scripts_of

Vectors = NDArray[np.float32]
MAX_TOKENS = 192
LONGEST_TEXT = 4_000
BATCH = 32
TOKENS_AT_ONCE = 512
"""With padding. More is no faster, and the runtime keeps the memory of its largest batch."""


class DamagedModel(Exception):
    pass


class Model:
    def __init__(self, name: str) -> None:
        from tokenizers import Tokenizer

        self.name = name
        with model_file(name, "tokenizer.json") as file:
            self.tokenizer: Any = Tokenizer.from_file(file).compile()
        self.session = self._open()

    def _open(self) -> Any:
        onnxruntime, options = runtime()
        with model_file(self.name, "onnx/model.onnx") as file:
            return onnxruntime.InferenceSession(file, options, ["CPUExecutionProvider"])

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One vector of length 1 for each text."""
        tokens = [tokens_within(self.tokenizer, text, MAX_TOKENS) for text in texts]
        order = sorted(range(len(texts)), key=lambda n: len(tokens[n]))
        batches = [self._run(some) for some in self._batches([tokens[n] for n in order])]
        return np.concatenate(batches)[np.argsort(order)] if batches else np.empty((0, 0), np.float32)

    def can_read(self, text: str) -> bool:
        """Otherwise its vector says nothing of what it means."""
        scripts = scripts_of(text)
        return bool(scripts) and scripts <= self._scripts

    def is_english(self, text: str) -> bool:
        return is_english(text, self._vocabulary)

    @cached_property
    def _vocabulary(self) -> frozenset[str]:
        return frozenset(self.tokenizer.get_vocab())

    @cached_property
    def _scripts(self) -> frozenset[str]:
        return readable_scripts(self.tokenizer.get_vocab())

    def _batches(self, by_length: list[list[int]]) -> Iterator[list[list[int]]]:
        """Texts of like length go together, which saves padding."""
        batch: list[list[int]] = []
        for tokens in by_length:
            if len(batch) == BATCH or (len(batch) + 1) * len(tokens) > TOKENS_AT_ONCE:
                yield batch
                batch = []
            batch.append(tokens)
        if batch:
            yield batch

    def _run(self, tokens: list[list[int]]) -> Vectors:
        ids = np.zeros((len(tokens), max(map(len, tokens))), np.int64)
        mask = np.zeros_like(ids)
        for row, each in enumerate(tokens):
            ids[row, : len(each)], mask[row, : len(each)] = each, 1
        given = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        states = self.session.run(None, {each.name: given[each.name] for each in self.session.get_inputs()})[0]
        return of_length_one(np.einsum("btd,bt->bd", states, mask.astype(np.float32)))


def of_length_one(vectors: Vectors) -> Vectors:
    lengths: Vectors = np.linalg.norm(vectors, axis=1, keepdims=True)
    return (vectors / lengths).astype(np.float32)


def tokens_within(tokenizer: Any, text: str, most: int) -> list[int]:
    """With the marks of its start and end."""
    ids: list[int] = list(tokenizer.encode(text[:LONGEST_TEXT], padding=None, truncation=None).ids)
    return ids if len(ids) <= most else [*ids[: most - 1], ids[-1]]


def runtime() -> tuple[Any, Any]:
    """ONNX Runtime, and the options for a session of it."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read at import; without it, it reports to its makers
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime, options


@contextmanager
def model_file(model: str, name: str) -> Iterator[str]:
    """Yields the file's path. The libraries' errors are of no common class, and say nothing of what to do."""
    file = Path(_file(model, name))
    try:
        yield str(file)
    except MemoryError:
        raise
    except Exception as error:
        # The hub's cache holds links, so deleting only the file would link it to the same bytes again.
        cached = [folder for folder in file.parents if folder.name.startswith("models--")]
        if cached:
            advice = f"Delete the folder {cached[0]}, and it will be fetched again."
        else:
            advice = f"Put a whole copy at {file}."
        raise DamagedModel(f"Its file {file.name} is damaged or missing. {advice}") from error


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
