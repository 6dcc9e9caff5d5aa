"""What every descriptor offers."""

from collections.abc import Sequence
from typing import Protocol

from facerec.types import Array, Pixels


class Descriptor(Protocol):
    """A way to describe faces. A gallery records `name`, and refuses any other descriptor.

    It may also have a `threshold`: the cosine, between 0 and 1, that at most one pair of strangers
    in a hundred reaches.
    """

    @property
    def name(self) -> str: ...

    def describe(self, crops: Sequence[Pixels]) -> Array:
        """Return `(len(crops), d)` finite numbers, each row depending on its crop alone.

        A crop is `(128, 128, 3)`, RGB and uint8, with the face upright, centred and 96 pixels wide.
        """
