"""Names for the types that several packages share."""

import os
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float32]
Doubles: TypeAlias = NDArray[np.float64]
# An image: (height, width) if grey, else (height, width, 3) in RGB.
Pixels: TypeAlias = NDArray[np.uint8]
# x, y, width and height, in pixels from the top left of the upright, full-size photo.
Box: TypeAlias = tuple[int, int, int, int]
# What the option `models` names: a folder of pretrained networks, or None for their usual places.
NetworkFolder: TypeAlias = str | os.PathLike[str] | None
