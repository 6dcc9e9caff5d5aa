"""Run a task over many photos, a few at a time."""

import os
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice, repeat, takewhile
from typing import Any, TypeVar

import numpy as np
from PIL import Image

from facerec.errors import InputError
from facerec.imaging.load import ImageInput
from facerec.parallel import map_tasks
from facerec.sources import Sample

Item = TypeVar("Item")
Result = TypeVar("Result")
# Called as progress(results, total=n), like `tqdm`; it hands the results on.
Progress = Callable[..., Iterable[Any]]

# Small batches spread a short job over the workers; larger ones make the matrix products pay.
_FIRST_BATCHES, _BATCH = (4,) * 8 + (8,) * 8, 16


def map_batches(
    task: Callable[[list[Item]], list[Result]], items: Iterable[Item], jobs: int | None
) -> Iterator[Result]:
    """Yield a result for each item, in order, from a pure task that takes them in batches."""
    remaining = iter(items)
    batches = (list(islice(remaining, size)) for size in chain(_FIRST_BATCHES, repeat(_BATCH)))
    return chain.from_iterable(map_tasks(task, takewhile(bool, batches), jobs))


def watched(results: Iterable[Item], total: int, progress: Progress | None) -> Iterable[Item]:
    return results if progress is None else progress(results, total=total)


def as_samples(
    images: ImageInput | Iterable[ImageInput | Sample], name: str | None = None
) -> Iterator[Sample]:
    """One image or many as samples. An image that has no path is known by its place."""
    many: Any = [images] if _is_one_image(images) else images
    for place, image in enumerate(many):
        if isinstance(image, Sample):
            yield image
        else:
            path = os.fspath(image) if _has_path(image) else f"<image {place}>"
            yield Sample(image=image, path=path, name=name)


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
