"""Rewrite a quantised network into the form that ONNX Runtime loads and runs fastest.

The answers stay the same. Images keep their channels last throughout, as the integer kernels want
them, so the runtime has nothing left to optimise when it loads the file.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from onnx import GraphProto, NodeProto, TensorProto, numpy_helper
from onnx.helper import get_attribute_value, make_node

from training.layers import Standardise

_RUNTIME = "com.microsoft"
# The kernels take channels in fours, and reach their speed with this many outputs.
_GROUP, _OUTPUTS = 4, 32
# The axes of (images, channels, height, width), in their new order.
_CHANNELS_LAST = [0, 2, 3, 1]


def streamline(graph: GraphProto) -> None:
    """Weights that are replaced stay in the file, for `weights.stored_in`."""
    first = next(place for place, node in enumerate(graph.node) if node.op_type == "QLinearConv")
    rewritten = _Rewriter(graph)
    rewritten.add_first_convolution(graph.node[first], rewritten.bytes_of(graph.node[:first]))
    for node in graph.node[first + 1 :]:
        rewritten.add_later(node)
    del graph.node[:], graph.value_info[:]
    graph.node.extend(rewritten.nodes)


class _Rewriter:
    def __init__(self, graph: GraphProto) -> None:
        self.nodes: list[NodeProto] = []
        self._graph = graph
        self._values = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}

    def bytes_of(self, preparing: Sequence[NodeProto]) -> str:
        """The first convolution's input as (images, height, bytes of a row)."""
        transpose, *steps, rounding = preparing
        rows = self._add("Reshape", [transpose.input[0], [0, 0, -1]])
        if not any(step.op_type == "Sqrt" for step in steps):
            # `Centre` turns bytes into numbers that are then rounded to the very same bytes.
            assert np.allclose([self._values[name] for name in rounding.input[1:]], [1 / 64, 128])
            return rows
        # `Standardise` is one operator's work.
        numbers = self._add("Cast", [rows], to=TensorProto.FLOAT)
        one, zero = np.ones(1, np.float32), np.zeros(1, np.float32)
        flat = self._add("Reshape", [numbers, [0, 1, -1]])
        flat = self._add("InstanceNormalization", [flat, one, zero], epsilon=Standardise.FLOOR)
        flat = self._add("QuantizeLinear", [flat, *rounding.input[1:]])
        return self._add("Reshape", [flat, self._add("Shape", [rows])])

    def add_first_convolution(self, node: NodeProto, rows: str) -> None:
        """Three channels are slow, so four pixels of a row are taken as one of twelve.

        Each step then gives several neighbouring outputs, from shifted copies of the filters.
        """
        _, scale, zero, *weights, out_scale, out_zero, bias = node.input
        filters, scales, zeros, biases = (self._values[name] for name in [*weights, bias])
        count, colours, size, _ = filters.shape
        stride, padding = _attributes(node)["strides"][0], _attributes(node)["pads"][0]
        together = max(_OUTPUTS // count, _GROUP // stride)
        spare = -((together - 1) * stride + size) % _GROUP
        shifted = [
            np.pad(filters, [(0, 0)] * 3 + [(i * stride, (together - 1 - i) * stride + spare)])
            for i in range(together)
        ]
        grouped = np.concatenate(shifted).transpose(_CHANNELS_LAST)
        grouped = grouped.reshape(together * count, size, -1, _GROUP * colours)
        pads = [0, 0, colours * padding, 0, 0, colours * (padding + spare)]
        rows = self._add("Pad", [rows, pads, zero])
        images = self._add("Reshape", [rows, [0, 0, -1, _GROUP * colours]])
        scales, zeros, biases = (np.tile(each, together) for each in (scales, zeros, biases))
        weights = [grouped.transpose(0, 3, 1, 2), scales, zeros]
        outputs = self._convolve(
            [images, scale, zero, *weights, out_scale, out_zero, self._constant(biases, bias)],
            strides=[stride, together * stride // _GROUP],
            pads=[padding, 0, padding, 0],
        )
        self._add("Reshape", [outputs, [0, 0, -1, count]], node.output[0])

    def add_later(self, node: NodeProto) -> None:
        """The same step on images whose channels are last."""
        inputs, output, attributes = list(node.input), node.output[0], _attributes(node)
        match node.op_type:
            case "QLinearConv":
                self._convolve(inputs, output, **attributes)
            case "QLinearAveragePool":
                self._add_average(inputs, output, attributes["kernel_shape"])
            case "MaxPool":
                window = {name: attributes[name] for name in ("kernel_shape", "strides")}
                self._add("NhwcMaxPool", inputs, output, domain=_RUNTIME, **window)
            case "Pad":
                pads = self._values[inputs[1]].reshape(2, -1)[:, _CHANNELS_LAST].ravel()
                self._add("Pad", [inputs[0], pads, inputs[2]], output)
            case "ReduceMean":
                self._add("ReduceMean", inputs, output, axes=[1, 2], keepdims=0)
            case "Conv":
                # The proposer's head, which looks at one cell at a time.
                maps = self._add("MatMul", [inputs[0], self._values[inputs[1]][..., 0, 0].T])
                maps = self._add("Transpose", [maps], perm=np.argsort(_CHANNELS_LAST).tolist())
                self._add("Add", [maps, self._values[inputs[2]][:, None, None]], output)
            case _:
                self.nodes.append(node)

    def _add_average(self, inputs: list[str], output: str, window: list[int]) -> None:
        """A convolution of each channel by itself is several times as fast as the pooling."""
        images, scale, zero, *rounding = inputs
        beside = (n for n in self._graph.node if n.op_type == "QLinearConv")
        channels = next(self._values[n.input[3]].shape[1] for n in beside if n.input[0] == images)
        ones = np.ones((channels, 1, *window), np.int8), np.float32(1 / math.prod(window))
        given = [images, scale, zero, *ones, np.int8(0), *rounding]
        self._convolve(given, output, strides=window, group=channels)

    def _convolve(self, inputs: Sequence[ArrayLike], output: str = "", **attributes: Any) -> str:
        return self._add(
            "QLinearConv", inputs, output, domain=_RUNTIME, channels_last=1, **attributes
        )

    def _add(
        self, operator: str, inputs: Sequence[ArrayLike], output: str = "", **attributes: Any
    ) -> str:
        """Return the name of its output. An input is a name, or else a constant."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = output or f"step {len(self.nodes)}"
        self.nodes.append(make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, value: ArrayLike, source: str = "constant") -> str:
        name = f"{source} {len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(np.asarray(value), name))
        return name


def _attributes(node: NodeProto) -> dict[str, Any]:
    return {attribute.name: get_attribute_value(attribute) for attribute in node.attribute}
