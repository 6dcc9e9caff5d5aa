"""Write a trained network as a small ONNX file, and take training up again from such a file."""

import copy
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from onnxruntime import quantization
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_weights

from training.detector.networks import Proposer
from training.layers import Block
from training.streamlining import streamline

# What random filters start with.
_FILTER_LENGTH = 2**0.5


class _Folded(nn.Conv2d):
    """A block whose normalisation has become part of its filters."""

    def __init__(self, block: Block) -> None:
        outputs, inputs = block.kernel.shape[:2]
        super().__init__(inputs, outputs, block.size, block.stride, block.padding)
        norm, self._finish = block.norm, block.finish
        statistics = norm.running_mean, norm.running_var, norm.eps, norm.weight, norm.bias
        self.weight, self.bias = fuse_conv_bn_weights(block.kernel.contiguous(), None, *statistics)

    def forward(self, images: Tensor) -> Tensor:
        return self._finish(super().forward(images), images)


def export(network: nn.Module, typical: Tensor, path: Path) -> None:
    """The file takes bytes, (images, height, width, 3), and computes in 8-bit integers.

    Each layer's numbers span what it gives for the `typical` images. The head stays as it is.
    """
    folded = copy.deepcopy(network).eval()
    for name, block in network.named_modules():
        if isinstance(block, Block):
            folded.set_submodule(name, _Folded(block))
    axes = {0: "images"} | ({1: "height", 2: "width"} if isinstance(network, Proposer) else {})
    with TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        draft = Path(folder, "draft.onnx")
        torch.onnx.export(
            folded,
            (typical[:1],),
            draft,
            input_names=["pixels"],
            dynamic_axes={"pixels": axes},
            opset_version=17,
            dynamo=False,
        )
        quantization.quant_pre_process(draft, draft, skip_symbolic_shape=True)
        nodes = onnx.load(draft).graph.node
        first = next(place for place, node in enumerate(nodes) if node.op_type == "Conv")
        quantization.quantize_static(
            draft,
            draft,
            _Batches(typical),
            quantization.QuantFormat.QOperator,
            op_types_to_quantize=["Conv", "Add", "Relu", "MaxPool", "AveragePool", "Pad"],
            nodes_to_exclude=[n.name for n in nodes[:first]]
            + [n.name for n in nodes if n.name.startswith("/head")],
            per_channel=True,
            # With eighth bits in the weights, processors without VNNI overflow.
            reduce_range=True,
            activation_type=quantization.QuantType.QUInt8,
        )
        model = onnx.load(draft)
    streamline(model.graph)
    onnx.checker.check_model(model)
    onnx.save(model, path)


class _Batches(quantization.CalibrationDataReader):
    def __init__(self, images: Tensor) -> None:
        self._batches = ({"pixels": batch.numpy()} for batch in images.split(8))

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._batches, None)


def stored_in(path: Path) -> dict[str, Tensor]:
    """The weights of an exported network, by name."""
    graph = onnx.load(path).graph
    values = {
        tensor.name: torch.tensor(numpy_helper.to_array(tensor)).float()
        for tensor in graph.initializer
    }
    weights = {}
    for name, numbers in values.items():
        if name.endswith((".weight", ".bias")):
            weights[name] = numbers
        elif name.endswith(".weight_quantized"):
            name = name.removesuffix("_quantized")
            weights[name] = numbers * values[f"{name}_scale"][:, None, None, None]
    for node in graph.node:
        if node.op_type == "QLinearConv" and len(node.input) > 8:
            scales, bias = values[node.input[1]] * values[node.input[4]], node.input[8]
            name = bias.partition("_quantized")[0]
            # The first layer has its filters several times over.
            weights[name] = (values[bias] * scales)[: len(values[f"{name}_quantized"])]
    return weights


@contextmanager
def unfolding(network: nn.Module, stored: dict[str, Tensor]) -> Iterator[None]:
    """Make `network` compute what exported weights do. Run it on a typical batch meanwhile.

    They have no normalisation, so each block gets the one that changes nothing on that batch.
    """

    def adopt(block: Block, gains: Tensor, bias: Tensor, images: Tensor) -> None:
        filtered = nn.functional.conv2d(images, block.kernel, None, block.stride, block.padding)
        variance, mean = torch.var_mean(filtered, (0, 2, 3))
        block.norm.running_mean.copy_(mean)
        block.norm.running_var.copy_(variance)
        block.norm.weight.copy_(gains * (variance + block.norm.eps).sqrt())
        block.norm.bias.copy_(gains * mean + bias)

    hooks = []
    for name, block in network.named_modules():
        if isinstance(block, Block):
            filters = stored.pop(f"{name}.weight").permute(0, 2, 3, 1).flatten(1)
            # A learning rate means the same for every filter only if they are equally long.
            gains = filters.norm(dim=1).clamp_min(1e-8) / _FILTER_LENGTH
            block.filters.data.copy_(filters / gains[:, None])
            rest = gains, stored.pop(f"{name}.bias")
            hooks.append(
                block.register_forward_pre_hook(lambda b, given, rest=rest: adopt(b, *rest, *given))
            )
    for name, values in stored.items():
        network.get_parameter(name).data.copy_(values)
    network.eval()
    with torch.no_grad():
        yield
    for hook in hooks:
        hook.remove()
