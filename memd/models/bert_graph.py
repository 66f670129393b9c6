"""A BERT encoder as an ONNX graph with 8-bit weights, built from its checkpoint with no PyTorch.

The graph takes one text's word vectors, not its token ids. The multilingual model's word table is four fifths of its
size, so that stays in a mapped file, of which only the rows in use are ever read.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

# With the full 8 bits, sums saturate on x86 processors that lack VNNI.
_WEIGHT_LEVELS = 63


class _Builder:
    def __init__(self, tensor: Callable[[str], NDArray[np.float32]], config: Mapping[str, Any]) -> None:
        self.tensor = tensor
        self.config = config
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def constant(self, value: NDArray[Any]) -> str:
        self.constants.append(numpy_helper.from_array(value, f"c{len(self.constants)}"))
        return self.constants[-1].name

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        output = f"n{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [output], **attributes))
        return output

    def norm(self, name: str, value: str) -> str:
        weight, bias = (self.constant(self.tensor(f"{name}.LayerNorm.{part}")) for part in ("weight", "bias"))
        return self.op("LayerNormalization", value, weight, bias, epsilon=self.config["layer_norm_eps"])

    def linear(self, name: str, value: str) -> str:
        weight = self.tensor(f"{name}.weight").T
        scale = np.maximum(np.abs(weight).max(axis=0), 1e-9) / _WEIGHT_LEVELS
        quantised = self.constant(np.round(weight / scale).astype(np.int8))
        bias = self.constant(self.tensor(f"{name}.bias"))
        return self.op(
            "DynamicQuantizeMatMul", value, quantised, self.constant(scale), "", bias, domain="com.microsoft"
        )

    def attention(self, name: str, value: str) -> str:
        width, heads = self.config["hidden_size"], self.config["num_attention_heads"]
        by_head = self.constant(np.array([-1, heads, width // heads], np.int64))
        queries, keys, values = (
            self.op("Transpose", self.op("Reshape", self.linear(f"{name}.self.{part}", value), by_head), perm=order)
            for part, order in (("query", [1, 0, 2]), ("key", [1, 2, 0]), ("value", [1, 0, 2]))
        )
        scaled = self.op("Mul", self.op("MatMul", queries, keys), self.constant(np.array((heads / width) ** 0.5, "f")))
        mixed = self.op("Transpose", self.op("MatMul", self.op("Softmax", scaled), values), perm=[1, 0, 2])
        joined = self.op("Reshape", mixed, self.constant(np.array([-1, width], np.int64)))
        return self.output(name, joined, value)

    def output(self, name: str, value: str, residual: str) -> str:
        return self.norm(f"{name}.output", self.op("Add", self.linear(f"{name}.output.dense", value), residual))


def build_encoder(tensor: Callable[[str], NDArray[np.float32]], config: Mapping[str, Any]) -> bytes:
    """From `words` (tokens × width) to the mean of the last layer."""
    graph = _Builder(tensor, config)
    positions = tensor("embeddings.position_embeddings.weight") + tensor("embeddings.token_type_embeddings.weight")[0]
    start, length = graph.constant(np.array([0], np.int64)), graph.op("Shape", "words", end=1)
    used = graph.op("Slice", graph.constant(positions), start, length)
    value = graph.norm("embeddings", graph.op("Add", "words", used))
    for layer in range(config["num_hidden_layers"]):
        name = f"encoder.layer.{layer}"
        value = graph.attention(f"{name}.attention", value)
        widened = graph.op("Gelu", graph.linear(f"{name}.intermediate.dense", value), domain="com.microsoft")
        value = graph.output(name, widened, value)
    mean = graph.op("ReduceMean", value, axes=[0], keepdims=0)
    width = config["hidden_size"]
    inputs = [helper.make_tensor_value_info("words", TensorProto.FLOAT, ["tokens", width])]
    outputs = [helper.make_tensor_value_info(mean, TensorProto.FLOAT, [width])]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "encoder", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)],
        ir_version=8,
    )
    return bytes(model.SerializeToString())
