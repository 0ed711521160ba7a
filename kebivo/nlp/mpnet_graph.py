"""Makes an ONNX graph of an MPNet encoder from its weights for PyTorch.

The graph takes texts of one length, so it needs no padding, and no vector can depend on another text.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kebivo.nlp.bert_graph import OPSET, UnknownModel, dense, feed_forward, norm

FIRST_POSITION = 2
BUCKETS_EACH_WAY = 16
EXACT_DISTANCES = 8
FARTHEST = 128

_START = """
<ir_version: 8, opset_import: ["" : {opset}]>
encoder (int64[tokens] ids, int64[tokens] positions, int64[4] by_head, int64[length, length] buckets)
    => (float[tokens, {size}] state{layers})
<int64[2] whole = {{-1, {size}}}, float scale = {{{scale}}}, float root_two = {{1.4142135623730951}},
 float one = {{1.0}}, float half = {{0.5}}>
{{
words = Gather("embeddings.word_embeddings.weight", ids)
places = Gather("embeddings.position_embeddings.weight", positions)
summed = Add(words, places)
by_distance = Gather("encoder.relative_attention_bias.weight", buckets)
nearness = Transpose<perm = [2, 0, 1]>(by_distance)
"""
_ATTENTION = """
q_heads{n} = Reshape(q{n}, by_head)
k_heads{n} = Reshape(k{n}, by_head)
v_heads{n} = Reshape(v{n}, by_head)
queries{n} = Transpose<perm = [0, 2, 1, 3]>(q_heads{n})
keys{n} = Transpose<perm = [0, 2, 3, 1]>(k_heads{n})
values{n} = Transpose<perm = [0, 2, 1, 3]>(v_heads{n})
products{n} = MatMul(queries{n}, keys{n})
scaled{n} = Mul(products{n}, scale)
biased{n} = Add(scaled{n}, nearness)
shares{n} = Softmax<axis = -1>(biased{n})
mixed{n} = MatMul(shares{n}, values{n})
by_token{n} = Transpose<perm = [0, 2, 1, 3]>(mixed{n})
attended{n} = Reshape(by_token{n}, whole)
"""


def lines_of(config: Mapping[str, Any]) -> Iterator[str]:
    if (config.get("model_type"), config.get("hidden_act")) != ("mpnet", "gelu"):
        raise UnknownModel("It must be an MPNet model, or have a file model.onnx.")
    size, heads, layers = (int(config[key]) for key in ("hidden_size", "num_attention_heads", "num_hidden_layers"))
    epsilon = float(config["layer_norm_eps"])
    yield _START.format(opset=OPSET, size=size, layers=layers, scale=(size // heads) ** -0.5)
    yield norm("state0", "summed", "embeddings", epsilon)
    for n in range(layers):
        layer = f"encoder.layer.{n}"
        for part in "qkv":
            yield dense(f"{part}{n}", f"state{n}", f"{layer}.attention.attn.{part}")
        yield _ATTENTION.format(n=n)
        yield dense(f"projected{n}", f"attended{n}", f"{layer}.attention.attn.o")
        yield f"kept{n} = Add(projected{n}, state{n})"
        yield norm(f"middle{n}", f"kept{n}", f"{layer}.attention", epsilon)
        yield from feed_forward(n, layer, epsilon)
    yield "}"


def inputs_for(ids: NDArray[np.int64], heads: int) -> dict[str, NDArray[np.int64]]:
    """`ids` has a row for each text."""
    texts, length = ids.shape
    places = np.arange(length, dtype=np.int64)
    return {
        "ids": ids.ravel(),
        "positions": np.tile(places + FIRST_POSITION, texts),
        "by_head": np.array([texts, length, heads, -1], np.int64),
        "buckets": _buckets(places[None, :] - places[:, None]),
    }


def _buckets(ahead: NDArray[np.int64]) -> NDArray[np.int64]:
    """A near token's distance counts exactly, and a far one's on a logarithmic scale."""
    distance = np.abs(ahead)
    share = np.log2(np.maximum(distance, 1) / EXACT_DISTANCES) / np.log2(FARTHEST / EXACT_DISTANCES)
    far = np.minimum(EXACT_DISTANCES + share * (BUCKETS_EACH_WAY - EXACT_DISTANCES), BUCKETS_EACH_WAY - 1)
    buckets = np.where(distance < EXACT_DISTANCES, distance, far) + (ahead > 0) * BUCKETS_EACH_WAY
    return np.asarray(buckets, np.int64)
