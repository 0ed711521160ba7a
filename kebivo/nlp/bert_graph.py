"""Makes an ONNX graph of a BERT cross-encoder, whose makers publish its weights for PyTorch.

The graph takes one text pair, so it needs no padding, and no score can depend on another text.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import onnx
from numpy.typing import NDArray

Weights = Mapping[str, NDArray[Any]]
ARCHITECTURE = "BertForSequenceClassification"
OPSET = 17

# In ONNX's own text form. A name in quotes is a weight's.
_START = """
<ir_version: 8, opset_import: ["" : {opset}]>
ranker (int64[tokens] ids, int64[tokens] types, int64[tokens] positions) => (float[1, 1] score)
<int64[3] by_head = {{-1, {heads}, {head_size}}}, int64[2] whole = {{-1, {size}}}, int64[1] first = {{0}},
 float scale = {{{scale}}}, float root_two = {{1.4142135623730951}}, float one = {{1.0}}, float half = {{0.5}}>
{{
words = Gather("bert.embeddings.word_embeddings.weight", ids)
kinds = Gather("bert.embeddings.token_type_embeddings.weight", types)
places = Gather("bert.embeddings.position_embeddings.weight", positions)
summed = Sum(words, kinds, places)
"""
_ATTENTION = """
query_heads{n} = Reshape(query{n}, by_head)
key_heads{n} = Reshape(key{n}, by_head)
value_heads{n} = Reshape(value{n}, by_head)
queries{n} = Transpose<perm = [1, 0, 2]>(query_heads{n})
keys{n} = Transpose<perm = [1, 2, 0]>(key_heads{n})
values{n} = Transpose<perm = [1, 0, 2]>(value_heads{n})
products{n} = MatMul(queries{n}, keys{n})
scaled{n} = Mul(products{n}, scale)
shares{n} = Softmax<axis = -1>(scaled{n})
mixed{n} = MatMul(shares{n}, values{n})
by_token{n} = Transpose<perm = [1, 0, 2]>(mixed{n})
attended{n} = Reshape(by_token{n}, whole)
"""
_GELU = """
divided{n} = Div(wide{n}, root_two)
erf{n} = Erf(divided{n})
raised{n} = Add(erf{n}, one)
gated{n} = Mul(wide{n}, raised{n})
active{n} = Mul(gated{n}, half)
"""


class UnknownModel(Exception):
    pass


def graph_of(config: Mapping[str, Any], weights: Weights) -> tuple[bytes, list[str]]:
    """The graph, and the names of the weights that it needs. They stay outside it, which spares two copies."""
    kind = (config.get("architectures"), config.get("hidden_act"), config.get("position_embedding_type", "absolute"))
    if kind != ([ARCHITECTURE], "gelu", "absolute") or len(weights.get("classifier.bias", ())) != 1:
        raise UnknownModel(f"It must be a cross-encoder of the type {ARCHITECTURE}, with one score.")
    return assembled(_lines(config), weights)


def assembled(lines: Iterable[str], weights: Weights) -> tuple[bytes, list[str]]:
    model = onnx.parser.parse_model("\n".join(lines))
    names = sorted({name for node in model.graph.node for name in node.input if "." in name})
    for name in names:
        kind = onnx.helper.np_dtype_to_tensor_dtype(weights[name].dtype)
        tensor = model.graph.initializer.add(name=name, dims=weights[name].shape, data_type=kind)
        tensor.data_location = onnx.TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value="in-memory")
    return model.SerializeToString(), names


def _lines(config: Mapping[str, Any]) -> Iterator[str]:
    size, heads, layers = (int(config[key]) for key in ("hidden_size", "num_attention_heads", "num_hidden_layers"))
    epsilon = float(config["layer_norm_eps"])
    yield _START.format(opset=OPSET, heads=heads, head_size=size // heads, size=size, scale=(size // heads) ** -0.5)
    yield norm("state0", "summed", "bert.embeddings", epsilon)
    for n in range(layers):
        # Only the first token's state is scored, so the last layer works out no other.
        yield f"asking{n} = Gather(state{n}, first)" if n == layers - 1 else f"asking{n} = Identity(state{n})"
        yield from _layer(n, epsilon)
    yield dense("pooled", f"state{layers}", "bert.pooler.dense")
    yield "bounded = Tanh(pooled)"
    yield dense("score", "bounded", "classifier")
    yield "}"


def _layer(n: int, epsilon: float) -> Iterator[str]:
    layer = f"bert.encoder.layer.{n}"
    yield dense(f"query{n}", f"asking{n}", f"{layer}.attention.self.query")
    yield dense(f"key{n}", f"state{n}", f"{layer}.attention.self.key")
    yield dense(f"value{n}", f"state{n}", f"{layer}.attention.self.value")
    yield _ATTENTION.format(n=n)
    yield dense(f"projected{n}", f"attended{n}", f"{layer}.attention.output.dense")
    yield f"kept{n} = Add(projected{n}, asking{n})"
    yield norm(f"middle{n}", f"kept{n}", f"{layer}.attention.output", epsilon)
    yield from feed_forward(n, layer, epsilon)


def feed_forward(n: int, layer: str, epsilon: float) -> Iterator[str]:
    yield dense(f"wide{n}", f"middle{n}", f"{layer}.intermediate.dense")
    yield _GELU.format(n=n)
    yield dense(f"narrow{n}", f"active{n}", f"{layer}.output.dense")
    yield f"added{n} = Add(narrow{n}, middle{n})"
    yield norm(f"state{n + 1}", f"added{n}", f"{layer}.output", epsilon)


def dense(result: str, given: str, name: str) -> str:
    return f'{result} = Gemm<transB = 1>({given}, "{name}.weight", "{name}.bias")'


def norm(result: str, given: str, name: str, epsilon: float) -> str:
    weights = f'"{name}.LayerNorm.weight", "{name}.LayerNorm.bias"'
    return f"{result} = LayerNormalization<epsilon = {epsilon:e}>({given}, {weights})"
