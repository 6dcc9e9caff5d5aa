"""The descriptor network, and dlib's, which teaches it."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from facerec.imaging.descriptors.student import DIMENSIONS
from facerec.imaging.networks import resnet, weights
from facerec.types import Floats, Pixels
from training.layers import Block, Head, Standardise
from training.loop import quick_arithmetic


class Student(nn.Module):
    """For a 64 x 64 face: the teacher's expected unit vector, which is short if it is unsure."""

    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(
            Standardise(),
            Block(3, 32, 2, 4),
            *(Block(32, 64, 2), Block(64, 64), Block(64, 64)),
            *(Block(64, 128, 2), *(Block(128, 128) for _ in range(4))),
            *(Block(128, 192, 2), Block(192, 192), Block(192, 192)),
            nn.Flatten(),
        )
        self.head = Head(192 * 16, DIMENSIONS)

    def forward(self, pixels: Tensor) -> Tensor:
        return self.head(self.body(pixels)) / 16


class Teacher:
    """dlib's network with PyTorch's convolutions, which are three times as fast as NumPy's."""

    def __init__(self) -> None:
        network = resnet.ResNet.parse(weights.DLIB_NETWORK.read(None)[1])
        self._network = resnet.ResNet(list(map(_Convolution, network.convolutions)), network.output)

    def __call__(self, chips: Pixels) -> Floats:
        return self._network.run(chips)


class _Convolution:
    def __init__(self, layer: resnet.Convolution) -> None:
        filters = torch.tensor(layer.filters.T.copy()).unflatten(1, (layer.size, layer.size, -1))
        self._kernel, self._bias = filters.permute(0, 3, 1, 2), torch.tensor(layer.bias)

    def apply(self, images: Floats, stride: int) -> Floats:
        given = torch.from_numpy(np.asarray(images, np.float32)).permute(0, 3, 1, 2)
        with quick_arithmetic():
            result = functional.conv2d(given, self._kernel, self._bias, stride, int(stride == 1))
        return result.float().permute(0, 2, 3, 1).numpy()
