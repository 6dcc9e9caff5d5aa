"""Bring arrays and Pillow images of any depth and mode to 8-bit grey or RGB."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from facerec.errors import ImageError
from facerec.types import Pixels

# What cameras and scanners put into 16-bit files, which seldom say how many bits they use.
_DEPTHS = (8, 10, 12, 14, 16)
# Bicubic and Lanczos resizing of floats overshoot their range by up to about this share.
_OVERSHOOT = 0.25
_DEEP_MODES = ("I", "F", "I;16", "I;16L", "I;16B", "I;16N")
# Converting a strip at a time keeps the temporary copies of a large photo small.
_STRIP_PIXELS = 1 << 18
# What makes an image with each EXIF orientation upright.
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def to_8_bits(values: NDArray[Any]) -> Pixels:
    """Scale to 0-255 from whichever usual range the values are in: 0-1, 0-255 or up to 16 bits."""
    if values.dtype == np.uint8:
        return values
    if values.dtype.kind not in "buif":
        raise ImageError(f"pixels must be real numbers, not {values.dtype}")
    low, high = float(values.min()), float(values.max())
    if not (np.isfinite(low) and np.isfinite(high)):
        raise ImageError("some pixels are NaN or infinite")
    if low < -_OVERSHOOT * high or high > 65535 * (1 + _OVERSHOOT):
        raise ImageError(f"pixels run from {low:g} to {high:g}; scale them to 0-1 or 0-255")
    if values.dtype.kind == "b":
        return values.astype(np.uint8) * np.uint8(255)
    if values.dtype.kind == "f":
        if high <= 255 * (1 + _OVERSHOOT):
            levels = np.multiply(values, 255 if high <= 1 + 2 * _OVERSHOOT else 1, dtype=np.float32)
            np.rint(levels, out=levels).clip(0, 255, out=levels)
            return np.asarray(levels, np.uint8)
        values = np.rint(values, dtype=np.float32)
    if low < 0 or high > 65535:
        values = values.clip(0, min(int(high), 65535))
    wide = values.astype(np.uint16, copy=False)
    return (wide >> (_depth(wide, high) - 8)).astype(np.uint8)


def _depth(values: NDArray[np.uint16], highest: float) -> int:
    depth = next((bits for bits in _DEPTHS if highest < 1 << bits), 16)
    # A dark photo that was widened from 8 bits has low values too, but only these.
    if 8 < depth < 16 and not ((values % 257).any() and (values % 256).any()):
        return 16
    return depth


def channels_last(array: NDArray[Any]) -> NDArray[Any]:
    """The array as (height, width, channels), or an error if it is not shaped like an image."""
    if array.size and array.ndim == 2:
        return array[..., np.newaxis]
    if array.size and array.ndim == 3:
        if array.shape[2] <= 4:
            return array
        if array.shape[0] in (1, 3):
            return np.moveaxis(array, 0, 2)
    raise ImageError(
        f"an array of shape {array.shape} is not an image: "
        "expected (height, width) or (height, width, 1 to 4 channels)"
    )


def from_array(array: NDArray[Any]) -> Pixels:
    """A copy of a (height, width, channels) array of grey or RGB, with or without opacity."""
    colours = 3 if array.shape[2] >= 3 else 1
    pixels = to_8_bits(array[..., :colours])
    # A last channel that is the same everywhere is padding, whatever its value.
    if array.shape[2] > colours and array[..., -1].min() != array[..., -1].max():
        layers = np.dstack([pixels, to_8_bits(array[..., -1])])
        return from_pillow(Image.fromarray(layers))
    return np.array(pixels if colours == 3 else pixels[..., 0], order="C")


def from_pillow(image: Image.Image, orientation: int = 1) -> Pixels:
    """Upright pixels, with whatever is transparent laid on white, as viewers show it."""
    if image.mode in _DEEP_MODES:
        image = _narrowed(image)
    elif image.mode == "La":
        # Pillow converts premultiplied grey to this mode and no other.
        image = image.convert("LA")
    mode = "L" if _is_grey(image) else "RGB"
    see_through = image.has_transparency_data and not _is_padded(image)
    width, height = image.size
    shape = (width, height) if orientation > 4 else (height, width)
    upright = np.empty(shape if mode == "L" else (*shape, 3), np.uint8)
    rows = max(1, _STRIP_PIXELS // width)
    for top in range(0, height, rows):
        bottom = min(top + rows, height)
        strip = image if rows >= height else image.crop((0, top, width, bottom))
        if see_through:
            white = Image.new("RGBA", strip.size, "white")
            strip = Image.alpha_composite(white, strip.convert("RGBA"))
        if strip.mode != mode:
            strip = strip.convert(mode)
        if orientation != 1:
            strip = strip.transpose(_TURNS[orientation])
        _place(upright, orientation, top, bottom)[...] = np.asarray(strip)
    return upright


def _place(upright: Pixels, orientation: int, top: int, bottom: int) -> Pixels:
    """Where the stored rows from `top` to `bottom` lie in the upright image."""
    if orientation in (3, 4, 6, 7):
        stored_height = upright.shape[orientation > 4]
        top, bottom = stored_height - bottom, stored_height - top
    return upright[:, top:bottom] if orientation > 4 else upright[top:bottom]


def _narrowed(image: Image.Image) -> Image.Image:
    values = np.asarray(image)
    narrow = Image.fromarray(to_8_bits(values))
    if "transparency" in image.info:
        narrow.putalpha(Image.fromarray(to_8_bits(values != image.info["transparency"])))
    return narrow


def _is_grey(image: Image.Image) -> bool:
    if image.mode == "P":
        palette = image.getpalette() or []
        return palette[0::3] == palette[1::3] == palette[2::3]
    return image.mode in ("1", "L", "LA")


def _is_padded(image: Image.Image) -> bool:
    """Whether the opacity channel is the same everywhere, and so hides nothing in particular."""
    if image.mode not in ("LA", "RGBA"):
        return False
    lowest, highest = image.getchannel("A").getextrema()
    return lowest == highest
