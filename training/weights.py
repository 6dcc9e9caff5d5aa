"""Write a trained network as a small ONNX file, and take training up again from such a file."""

import copy
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_weights

from training.layers import Block


class _Folded(nn.Conv2d):
    """A block whose normalisation has become part of its filters."""

    def __init__(self, block: Block) -> None:
        outputs, inputs = block.kernel.shape[:2]
        super().__init__(inputs, outputs, block.size, block.stride, block.padding)
        norm, self.has_shortcut = block.norm, block.has_shortcut
        statistics = norm.running_mean, norm.running_var, norm.eps, norm.weight, norm.bias
        self.weight, self.bias = fuse_conv_bn_weights(block.kernel.contiguous(), None, *statistics)

    def forward(self, images: Tensor) -> Tensor:
        change = super().forward(images)
        return torch.relu(change + images if self.has_shortcut else change)


def export(network: nn.Module, side: int | None, path: Path) -> None:
    """The file takes bytes, (images, side, side, 3). Weights are stored in half precision."""
    folded, stream = copy.deepcopy(network).eval(), io.BytesIO()
    for name, block in network.named_modules():
        if isinstance(block, Block):
            folded.set_submodule(name, _Folded(block))
    axes = {0: "images", 1: "height", 2: "width"} if side is None else {0: "images"}
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        torch.onnx.export(
            folded,
            (torch.zeros(1, side or 64, side or 64, 3, dtype=torch.uint8),),
            stream,
            input_names=["pixels"],
            dynamic_axes={"pixels": axes},
            opset_version=17,
            dynamo=False,
        )
    model = onnx.load_from_string(stream.getvalue())
    for tensor in model.graph.initializer:
        name, values = tensor.name, numpy_helper.to_array(tensor)
        tensor.CopyFrom(numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
        widening = onnx.helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
        model.graph.node.insert(0, widening)
    onnx.checker.check_model(model)
    onnx.save(model, path)


@contextmanager
def unfolding(network: nn.Module, path: Path) -> Iterator[None]:
    """Make `network` compute what an exported file does. Run it on a typical batch meanwhile.

    The file has no normalisation, so each block gets the one that changes nothing on that batch.
    """
    stored = {
        tensor.name.removesuffix(".half"): torch.tensor(numpy_helper.to_array(tensor)).float()
        for tensor in onnx.load(path).graph.initializer
    }

    def adopt(block: Block, bias: Tensor, images: Tensor) -> None:
        filtered = nn.functional.conv2d(images, block.kernel, None, block.stride, block.padding)
        variance, mean = torch.var_mean(filtered, (0, 2, 3))
        block.norm.running_mean.copy_(mean)
        block.norm.running_var.copy_(variance)
        block.norm.weight.copy_((variance + block.norm.eps).sqrt())
        block.norm.bias.copy_(mean + bias)

    hooks = []
    for name, block in network.named_modules():
        if isinstance(block, Block):
            filters = stored.pop(f"{name}.weight").permute(0, 2, 3, 1).flatten(1)
            block.filters.data.copy_(filters)
            bias = stored.pop(f"{name}.bias")
            hooks.append(
                block.register_forward_pre_hook(lambda b, given, bias=bias: adopt(b, bias, *given))
            )
    for name, values in stored.items():
        network.get_parameter(name).data.copy_(values)
    network.eval()
    with torch.no_grad():
        yield
    for hook in hooks:
        hook.remove()
