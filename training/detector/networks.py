"""The two networks of the detector."""

from torch import Tensor, nn

from training.layers import Block, Centre, Head, Standardise


class Proposer(nn.Module):
    """For each cell of 8 x 8 pixels: a logit, an offset, a log size, and four turns' logits."""

    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(
            Centre(), Block(3, 16, 4, 6), Block(16, 32, 2), *(Block(32, 32) for _ in range(3))
        )
        self.head = nn.Conv2d(32, 8, 1)
        nn.init.constant_(self.head.bias[:1], -4)

    def forward(self, pixels: Tensor) -> Tensor:
        return self.head(self.body(pixels)).float()


class Refiner(nn.Module):
    """For a 48 x 48 view: a logit, the box's centre and log size, and five landmarks."""

    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(
            Standardise(),
            Block(3, 16, 2, 4),
            *(Block(16, 32, 2), Block(32, 32)),
            *(Block(32, 64, 2), Block(64, 64), Block(64, 64)),
            *(Block(64, 128, 2), Block(128, 128)),
            Block(128, 128, 3, 3),
            nn.Flatten(),
        )
        self.head = Head(128, 15)
        nn.init.normal_(self.head.weight, std=0.01)

    def forward(self, pixels: Tensor) -> Tensor:
        return self.head(self.body(pixels))
