"""The layers that the networks are made of."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class Block(nn.Module):
    """A convolution, batch normalisation and a rectifier, with a shortcut if the shapes allow.

    A `bare` one has neither rectifier nor shortcut. The filters are the rows of a matrix, which is
    what the Muon optimiser takes.
    """

    def __init__(
        self,
        inputs: int,
        outputs: int,
        stride: int = 1,
        size: int = 3,
        *,
        padded: bool = True,
        bare: bool = False,
    ) -> None:
        super().__init__()
        self.size, self.stride, self.is_bare = size, stride, bare
        self.padding = (size - stride + 1) // 2 if padded else 0
        self.has_shortcut = inputs == outputs and stride == 1 and not bare
        self.filters = nn.Parameter(torch.empty(outputs, size * size * inputs))
        nn.init.kaiming_normal_(self.filters)
        self.norm = nn.BatchNorm2d(outputs)
        if self.has_shortcut:
            nn.init.constant_(self.norm.weight, 0.4)

    @property
    def kernel(self) -> Tensor:
        return self.filters.view(len(self.filters), self.size, self.size, -1).permute(0, 3, 1, 2)

    def forward(self, images: Tensor) -> Tensor:
        change = self.norm(functional.conv2d(images, self.kernel, None, self.stride, self.padding))
        return self.finish(change, images)

    def finish(self, change: Tensor, images: Tensor) -> Tensor:
        if self.is_bare:
            return change
        return torch.relu_(change + images if self.has_shortcut else change)


class Centre(nn.Module):
    """From bytes, (images, height, width, 3), to numbers around 0 with the channels second."""

    def forward(self, pixels: Tensor) -> Tensor:
        return (pixels.permute(0, 3, 1, 2).float() - 128) / 64


class Standardise(nn.Module):
    """The same, and each image gets a mean of 0 and a deviation near 1, whatever its exposure."""

    # Added to the variance, it keeps a flat image's noise small.
    FLOOR = 4.0

    def forward(self, pixels: Tensor) -> Tensor:
        images = pixels.permute(0, 3, 1, 2).float()
        images = images - images.mean((1, 2, 3), keepdim=True)
        return images / ((images * images).mean((1, 2, 3), keepdim=True) + self.FLOOR).sqrt()


class Head(nn.Linear):
    """A last layer in full precision, as bfloat16 is too coarse for coordinates."""

    def forward(self, features: Tensor) -> Tensor:
        with torch.autocast("cpu", enabled=False):
            return super().forward(features.float())
