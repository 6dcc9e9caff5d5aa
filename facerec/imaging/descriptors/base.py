"""What every descriptor offers."""

from collections.abc import Sequence
from typing import Any, Protocol

from numpy.typing import NDArray

from facerec.types import Pixels


class Descriptor(Protocol):
    """A way to describe faces. A gallery records `name`, and refuses any other descriptor."""

    @property
    def name(self) -> str: ...

    def describe(self, crops: Sequence[Pixels]) -> NDArray[Any]:
        """Return a row of numbers for each crop: an aligned face, 128 x 128 x 3, RGB, uint8."""
