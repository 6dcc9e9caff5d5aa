"""One image of a source, with what the source says about it."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from facerec.errors import InputError
from facerec.imaging.load import ImageInput, open_photo
from facerec.types import Box


@dataclass(frozen=True)
class Sample:
    """An image that has not been opened yet, and so may still turn out missing or damaged."""

    image: ImageInput
    #: As given or as found; `faces.npz[3]` for an image in an array file.
    path: str
    name: str | None = None
    #: A manifest's other columns, by their headers in lower case.
    columns: Mapping[str, str] = field(default_factory=dict)
    #: Which face of the photo is meant: x, y, width and height in the upright, full-size image.
    box: Box | None = None

    def portable(self) -> "Sample":
        """The same sample for a cluster's worker, which has a working directory of its own."""
        if isinstance(self.image, str | os.PathLike):
            return replace(self, image=Path(self.image).absolute())
        return self

    def detached(self) -> "Sample":
        """The same with pixels of its own, since a stream may reuse or close what it has given."""
        if isinstance(self.image, bytearray | memoryview):
            return replace(self, image=bytes(self.image))
        if isinstance(self.image, np.ndarray | Image.Image):
            # One that is unusable says so when its turn comes.
            with suppress(InputError):
                return replace(self, image=open_photo(self.image))
        return self


def as_samples(images: ImageInput | Iterable[ImageInput | Sample]) -> Iterator[Sample]:
    """One image or many as samples. An image that has no path is known by its place."""
    many: Any = [images] if _is_one_image(images) else images
    for place, image in enumerate(many):
        path = os.fspath(image) if _has_path(image) else f"<image {place}>"
        sample = image if isinstance(image, Sample) else Sample(image=image, path=path)
        yield sample if isinstance(many, Collection) else sample.detached()


def _has_path(image: object) -> bool:
    return isinstance(image, str | os.PathLike)


def _is_one_image(images: object) -> bool:
    if isinstance(images, np.ndarray):
        # A stack of grey images has three axes, like one colour image, but too many "channels".
        stack = images.ndim > 3 or (images.ndim == 3 and images.shape[2] > 4)
        if stack and images.shape[:-2] == (3,):
            raise InputError(
                f"an array of shape {images.shape} may be three grey images or one in colour: "
                "pass list(array) or [array]"
            )
        return not stack and images.dtype.kind not in "OSU"
    encoded = isinstance(images, bytes | bytearray | memoryview | Image.Image)
    return encoded or _has_path(images) or not isinstance(images, Iterable)
