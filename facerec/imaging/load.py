"""Open a photo in whatever form it comes, and give its pixels upright and in 8 bits."""

import hashlib
import io
import math
import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFile

from facerec.errors import ErrorKind, ImageError, InputError, LimitError, kind_of_read_error
from facerec.imaging.formats import SIGNATURE_BYTES, read_header, require_format
from facerec.imaging.pixels import channels_last, from_array, from_pillow, to_8_bits
from facerec.types import Pixels

# These keep decoding within 2 GB. Phones take JPEGs of 200 megapixels; the other formats' decoders
# need more memory for each pixel (WebP's keeps four copies), and cannot decode at a reduced size.
MAX_JPEG_PIXELS = 210_000_000
MAX_WEBP_PIXELS = 80_000_000
MAX_PIXELS = 110_000_000
MAX_FILE_BYTES = 700_000_000

# Past this, a file's header is checked before the rest is read.
_LARGE_FILE_BYTES = 16_000_000
# Past this, a photo is not decoded in full just for its digest, nor decoded twice.
_LARGE_PHOTO_PIXELS = 25_000_000
_PIXELS_PER_BYTE = 4
_ORIENTATION_TAG = 0x0112


class Photo(ABC):
    """An opened image. It can be shared between threads.

    `size` is its (width, height), upright and in full.
    """

    size: tuple[int, int]

    @abstractmethod
    def pixels(self, longest_side: int | None = None) -> Pixels:
        """Upright, read-only pixels: (height, width) if grey, else (height, width, 3) in RGB.

        With `longest_side`, the cheapest decoding that is at least that large, or else full size.
        The result does not depend on what was asked for before.
        """

    @property
    def digest(self) -> bytes:
        """A SHA-256 that is the same for the same pixels, in whichever form they came."""
        pixels = self.pixels()
        # One row tells nearly every colour photo from a grey one that is stored as RGB.
        if pixels.ndim == 3 and _has_no_colour(pixels[len(pixels) // 2]) and _has_no_colour(pixels):
            pixels = np.ascontiguousarray(pixels[..., 0])
        checksum = hashlib.sha256(repr(pixels.shape).encode())
        checksum.update(pixels.data)
        return checksum.digest()


ImageInput: TypeAlias = str | os.PathLike[str] | bytes | Image.Image | NDArray[Any] | Photo


class _DecodedPhoto(Photo):
    def __init__(self, pixels: Pixels) -> None:
        pixels.flags.writeable = False
        self._pixels = pixels
        self.size = pixels.shape[1], pixels.shape[0]

    def pixels(self, longest_side: int | None = None) -> Pixels:
        return self._pixels


class EncodedPhoto(Photo):
    """A file's `content` in its `format`. Its EXIF `orientation` is applied as it is decoded."""

    def __init__(self, content: bytes) -> None:
        self.content = content
        self.format = require_format(content)
        self._by_reduction: dict[int, Pixels] = {}
        image = _checked_header(io.BytesIO(content), self.format)
        with decoding(self.format):
            # A PNG's EXIF may follow its pixels, so Pillow decodes them all to look for it.
            if self.format == "PNG" and (b"eXIf" in content or b"type exif" in content):
                image.getexif()
            self.orientation = _orientation(image)
        width, height = image.size
        if self.format == "TIFF":
            # Pillow's size allows for an orientation in the TIFF tag, but not for one in XMP.
            tags = image.getexif()
            width, height = tags[256], tags[257]
        self.size = (height, width) if self.orientation > 4 else (width, height)
        # The first decoding takes this over; list.pop is atomic, so no two threads share it.
        self._unused = [image]

    def pixels(self, longest_side: int | None = None) -> Pixels:
        reduction = 1
        if longest_side is not None and self.format == "JPEG":
            most = min(max(self.size) // max(longest_side, 1), *self.size)
            reduction = next((factor for factor in (8, 4, 2) if factor <= most), 1)
        if reduction not in self._by_reduction:
            with decoding(self.format):
                pixels = self._decode(reduction)
            pixels.flags.writeable = False
            self._by_reduction[reduction] = pixels
        return self._by_reduction[reduction]

    @property
    def digest(self) -> bytes:
        if self.size[0] * self.size[1] > _LARGE_PHOTO_PIXELS:
            return hashlib.sha256(self.content).digest()
        return super().digest

    def _decode(self, reduction: int) -> Pixels:
        try:
            return self._decode_content(self.content, reduction)
        except OSError:
            from facerec.imaging.jpeg_ending import with_end_marker

            if self.format != "JPEG" or not (whole := with_end_marker(self.content)):
                raise
        return self._decode_content(whole, reduction)

    def _decode_content(self, content: bytes, reduction: int) -> Pixels:
        try:
            image = self._unused.pop()
        except IndexError:
            image = read_header(io.BytesIO(content), self.format)
        if reduction > 1:
            image.draft(None, (image.width // reduction, image.height // reduction))
        has_16_bit_colour = any(
            "RGB;16" in str(tile.args) or tile.args == ("RGB", 65535) for tile in image.tile
        )
        image.load()
        # TIFF readers turn the pixels upright themselves.
        orientation = 1 if self.format == "TIFF" else self.orientation
        pixels = from_pillow(image, orientation)
        # Pillow keeps each colour's high byte, which leaves little of 10- to 14-bit data.
        if has_16_bit_colour and pixels.max() < 64 and pixels.size < 3 * _LARGE_PHOTO_PIXELS:
            return from_pillow(_with_low_bytes(content) or image, orientation)
        return pixels


def open_photo(image: ImageInput) -> Photo:
    """Open a path, a file's bytes, a Pillow image or an RGB or grey array.

    An array is `(height, width)` or `(height, width, 1 to 4 channels)`, of any usual depth. Raises
    ImageError with the reason, or LimitError. Files are decoded on demand, so one that is cut short
    raises from `Photo.pixels`.

    Examples
    --------
    >>> from facerec.sources import sample_folder
    >>> photo = open_photo(sample_folder() / "s5" / "1.png")
    >>> photo.size, photo.pixels().shape
    ((92, 112), (112, 92))
    """
    if isinstance(image, Photo):
        return image
    if isinstance(image, str | os.PathLike):
        return EncodedPhoto(_read_file(Path(image)))
    if isinstance(image, bytes | bytearray | memoryview):
        return EncodedPhoto(bytes(image))
    if isinstance(image, Image.Image):
        _check_size(*image.size, image.format)
        with decoding(image.format or "image"):
            image.load()
            return _DecodedPhoto(from_pillow(image, _orientation(image)))
    if isinstance(image, np.ndarray):
        array = channels_last(np.asarray(image))
        _check_size(array.shape[1], array.shape[0], None)
        return _DecodedPhoto(from_array(array))
    raise ImageError(
        f"an image is a path, bytes, a Pillow image or a numpy array, not {type(image).__name__}"
    )


def file_bytes(image: ImageInput) -> int:
    """The length that it has as a file, or would have as a JPEG: a hint of the work it takes."""
    if isinstance(image, np.ndarray):
        return math.prod(image.shape[:2]) // _PIXELS_PER_BYTE
    if isinstance(image, Image.Image | Photo):
        return math.prod(image.size) // _PIXELS_PER_BYTE
    if isinstance(image, str | os.PathLike):
        with suppress(OSError, ValueError):
            return Path(image).stat().st_size
    return len(image) if isinstance(image, bytes) else 0


def _read_file(path: Path) -> bytes:
    try:
        with path.open("rb") as stream:
            length = os.fstat(stream.fileno()).st_size
            if length > _LARGE_FILE_BYTES:
                format_name = require_format(stream.peek(SIGNATURE_BYTES))
                if length > MAX_FILE_BYTES:
                    raise LimitError(
                        f"the file has {length / 1e6:,.0f} MB; "
                        f"the limit is {MAX_FILE_BYTES / 1e6:,.0f} MB"
                    )
                _checked_header(stream, format_name)
                stream.seek(0)
            return stream.read()
    except OSError as error:
        raise ImageError(
            (error.strerror or str(error)).lower(), kind_of_read_error(error)
        ) from error
    except InputError:
        raise
    except ValueError as error:
        raise ImageError(f"not a possible file name ({error})") from error


def _checked_header(stream: IO[bytes], format_name: str) -> ImageFile.ImageFile:
    with decoding(format_name):
        image = read_header(stream, format_name)
    _check_size(*image.size, format_name)
    return image


def _check_size(width: int, height: int, format_name: str | None) -> None:
    if not width or not height:
        raise ImageError("the image has no pixels")
    limits = {"JPEG": MAX_JPEG_PIXELS, "MPO": MAX_JPEG_PIXELS, "WEBP": MAX_WEBP_PIXELS}
    if width * height > limits.get((format_name or "").upper(), MAX_PIXELS):
        raise _too_large(f"{width} x {height} pixels is too large")


def _too_large(reason: str) -> LimitError:
    return LimitError(
        f"{reason}; the limit is {MAX_JPEG_PIXELS // 10**6} megapixels for JPEG, "
        f"{MAX_WEBP_PIXELS // 10**6} for WebP and {MAX_PIXELS // 10**6} for other images"
    )


@contextmanager
def decoding(format_name: str) -> Iterator[None]:
    """Turn the many kinds of exception that decoders raise on a bad file into one line."""
    try:
        yield
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise _too_large("the image is too large") from error
    except MemoryError as error:
        raise LimitError("there is not enough memory to decode the image") from error
    except Exception as error:
        detail = " ".join(str(error).split()) or type(error).__name__
        raise ImageError(
            f"truncated or damaged {format_name} file ({detail})", ErrorKind.DAMAGED
        ) from error


def _orientation(image: Image.Image) -> int:
    """The EXIF orientation, 1 to 8. The HEIC and AVIF readers keep it in step with the pixels."""
    try:
        # The base class's method, unlike PNG's, reads only what has been parsed already.
        value = Image.Image.getexif(image).get(_ORIENTATION_TAG)
    except Exception:
        # Viewers show a photo whose metadata is damaged, and so should we.
        return 1
    return int(value) if value is not None and value in range(1, 9) else 1


def _with_low_bytes(content: bytes) -> Image.Image | None:
    import cv2

    values = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)
    return None if values is None else Image.fromarray(to_8_bits(values[..., 2::-1]))


def _has_no_colour(pixels: Pixels) -> bool:
    return bool((pixels[..., 1:] == pixels[..., :1]).all())
