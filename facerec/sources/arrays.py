"""Data sets in one NPZ or MATLAB file: an array of images and an array of labels."""

import math
import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facerec.errors import ErrorKind, InputError
from facerec.imaging.pixels import to_8_bits
from facerec.sources.sample import Sample

ARRAY_SUFFIXES = (".npz", ".mat")

_Arrays = dict[str, NDArray[Any]]
_IMAGE_KEYS = ("images", "faces", "fea", "x", "data", "arr_0")
_LABEL_KEYS = ("labels", "label", "gnd", "y", "target", "targets", "names", "arr_1")
_NAME_KEYS = ("target_names", "label_names", "class_names", "classes", "names")
# ORL, Extended Yale B, Yale, and scikit-learn's two sizes of LFW.
_WELL_KNOWN_SHAPES = ((112, 92), (192, 168), (243, 320), (62, 47), (50, 37))


def read_arrays(path: str | os.PathLike[str]) -> list[Sample]:
    """A sample per image, named if the file has labels."""
    is_matlab = Path(path).suffix.lower() == ".mat"
    try:
        arrays = _load(path, is_matlab)
        image_key = _image_key(arrays)
        names = _names(arrays)
        images = _samples_first(arrays[image_key], names, is_matlab)
        if images.ndim == 2:
            height, width = _image_shape(arrays, images.shape[1])
            # MATLAB flattens column by column, and `fea` stays so when it is saved from Python.
            if is_matlab or image_key == "fea":
                images = images.reshape(-1, width, height).transpose(0, 2, 1)
            else:
                images = images.reshape(-1, height, width)
        images = _grey_levels(images)
    except InputError as error:
        raise InputError(f"{path}: {error}", error.kind) from error
    return [
        Sample(image, f"{path}[{index}]", names[index] if names else None)
        for index, image in enumerate(images)
    ]


def _load(path: str | os.PathLike[str], is_matlab: bool) -> _Arrays:
    try:
        with Path(path).open("rb") as stream:
            if is_matlab:
                from scipy.io import loadmat

                content = loadmat(stream, squeeze_me=True)
            else:
                content = np.load(stream, allow_pickle=False)
            return {key.lower(): np.asarray(content[key]) for key in content if key[:2] != "__"}
    except MemoryError:
        raise
    except NotImplementedError as error:
        raise InputError("MATLAB's version 7.3 cannot be read; save it with -v7") from error
    except Exception as error:
        # NumPy, SciPy, zipfile and zlib raise many kinds between them.
        if "Object arrays" in str(error):
            raise InputError("it holds pickled objects; save names with dtype=str") from error
        raise InputError(
            f"damaged, or not {'a MATLAB' if is_matlab else 'an NPZ'} file", ErrorKind.DAMAGED
        ) from error


def _image_key(arrays: _Arrays) -> str:
    stacks = [key for key, array in arrays.items() if 2 <= array.ndim <= 4 and array.size]
    known = [key for key in _IMAGE_KEYS if key in stacks]
    if not known and len(stacks) != 1:
        raise InputError(
            f"expected arrays named `images` and `labels`, not {', '.join(arrays) or 'nothing'}"
        )
    return (known or stacks)[0]


def _names(arrays: _Arrays) -> list[str] | None:
    key = next((key for key in _LABEL_KEYS if key in arrays), None)
    if key is None:
        return None
    labels = np.atleast_1d(arrays[key].squeeze())
    if labels.ndim != 1:
        raise InputError(f"`{key}` must hold one label an image, but has shape {labels.shape}")
    if labels.dtype.kind == "f":
        if not np.isfinite(labels).all():
            raise InputError(f"`{key}` has labels that are NaN or infinite")
        if (labels == labels.round()).all():
            labels = labels.astype(np.int64)
    names_key = next((name for name in _NAME_KEYS if name in arrays), None)
    if names_key and labels.dtype.kind in "iu":
        table = arrays[names_key].ravel()
        numbers, ranks = np.unique(labels, return_inverse=True)
        if names_key == "names" and len(table) == len(labels) > len(numbers):
            labels = table
        elif len(table) == len(numbers):
            labels = table[ranks]
        elif numbers[0] == 0 and numbers[-1] < len(table):
            labels = table[labels]
    return [
        label.decode(errors="surrogateescape") if isinstance(label, bytes) else str(label)
        for label in labels.tolist()
    ]


def _samples_first(images: NDArray[Any], names: list[str] | None, is_matlab: bool) -> NDArray[Any]:
    # MATLAB's users stack images along the last axis, and keep flattened ones in rows or columns.
    axes = (-1, 0) if is_matlab and images.ndim > 2 else (0, -1)
    for axis in axes:
        if names is None or images.shape[axis] == len(names):
            return np.moveaxis(images, axis, 0)
    raise InputError(f"{len(names or ())} labels do not fit images of shape {images.shape}")


def _image_shape(arrays: _Arrays, pixels: int) -> tuple[int, int]:
    shapes: list[tuple[int, ...]] = [(math.isqrt(pixels),) * 2, *_WELL_KNOWN_SHAPES]
    for keys in (("shape",), ("height", "width"), ("h", "w")):
        if all(key in arrays and arrays[key].dtype.kind in "iuf" for key in keys):
            shapes = [tuple(int(side) for key in keys for side in arrays[key].flat)]
            break
    for shape in shapes:
        if len(shape) == 2 and min(shape) > 0 and math.prod(shape) == pixels:
            return shape[0], shape[1]
    raise InputError(
        f"cannot tell the shape of images of {pixels} pixels; add `shape` = [height, width]"
    )


def _grey_levels(images: NDArray[Any]) -> NDArray[np.uint8]:
    """Scale all images alike, so that a dark one stays dark."""
    if images.dtype.kind in "if":
        low, high = float(images.min()), float(images.max())
        # Papers' files are often centred, or scaled to unit length, which leaves tiny values.
        if math.isfinite(high - low) and low < high and (low < 0 or high < 0.5):
            images = (images.astype(np.float32) - low) / (high - low)
    return to_8_bits(images)
