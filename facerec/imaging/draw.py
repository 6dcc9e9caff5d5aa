"""Draw boxes and names on a copy of a photo."""

import io
from collections.abc import Iterable
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont

from facerec.errors import ErrorKind, ModelError
from facerec.files.writing import write_new
from facerec.types import Box, Pixels

# Told apart with any kind of colour vision, and dark enough to carry white text.
_NAMED = (0, 114, 178)
_UNNAMED = (196, 78, 0)
_SMALLEST_TEXT = 9
_JPEG_QUALITY = 92
_NO_CHARACTER = "\uffff"


class Label(NamedTuple):
    """A box and its caption. `named` chooses the colour: an enrolled person's or a stranger's."""

    box: Box
    text: str
    named: bool


def annotate(pixels: Pixels, labels: Iterable[Label]) -> Image.Image:
    """An RGB copy of grey or RGB `pixels`, with each label's box and, under it, its text."""
    picture = Image.fromarray(pixels).convert("RGB")
    draw = ImageDraw.Draw(picture)
    labels = list(labels)
    for label in labels:
        x, y, width, height = label.box
        line = max(1, round(max(width / 60, max(picture.size) / 600)))
        draw.rectangle((x, y, x + width - 1, y + height - 1), outline=_colour(label), width=line)
    # Captions come second, so that no neighbour's box crosses them.
    for label in labels:
        _caption(draw, picture.size, label)
    return picture


def save_new(picture: Image.Image, wanted: Path) -> Path:
    """Save under the name `wanted` or, as nothing is ever replaced, as `wanted-2`, `wanted-3`...

    PNG stays PNG, and all else becomes JPEG. Returns the file that was written, or raises
    OutputError.
    """
    if wanted.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        wanted = wanted.with_name(f"{wanted.name}.jpg")
    content = io.BytesIO()
    format_name = "PNG" if wanted.suffix.lower() == ".png" else "JPEG"
    picture.save(content, format_name, quality=_JPEG_QUALITY, compress_level=1)
    return write_new(wanted, content.getvalue())


def _colour(label: Label) -> tuple[int, int, int]:
    return _NAMED if label.named else _UNNAMED


def _caption(draw: ImageDraw.ImageDraw, canvas: tuple[int, int], label: Label) -> None:
    x, y, width, height = label.box
    size = max(width / 7, max(canvas) / 100, _SMALLEST_TEXT + 2)
    # A long name shrinks until it hardly overhangs its box, and so rarely covers the next one.
    room = min(1.4 * width, canvas[0])
    file = font_file(label.text)
    needed = _font(file, round(size)).getlength(label.text) + size / 2
    size = max(size * min(1, room / needed), _SMALLEST_TEXT)
    font, margin = _font(file, int(size)), max(1, round(size / 5))
    text_width = round(font.getlength(label.text)) + 2 * margin
    text_height = sum(font.getmetrics()) + margin
    left = max(0, min(x + min(0, (width - text_width) // 2), canvas[0] - text_width))
    top = max(0, min(y + height, canvas[1] - text_height))
    draw.rectangle((left, top, left + text_width - 1, top + text_height - 1), _colour(label))
    draw.text((left + margin, top + margin // 2), label.text, "white", font)


@lru_cache(maxsize=256)
def _font(file: str, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(file, size)


@lru_cache(maxsize=4096)
def font_file(text: str) -> str:
    """DejaVu Sans or, for a script that it lacks, an installed font that has it."""
    # Pillow's own font lacks most accents. Importing matplotlib to find this one would be slow.
    package = find_spec("matplotlib")
    if package is None or package.origin is None:
        raise ModelError(
            "drawing names needs the font that comes with matplotlib; install it",
            ErrorKind.NOT_FOUND,
        )
    usual = str(Path(package.origin).parent / "mpl-data" / "fonts" / "ttf" / "DejaVuSans.ttf")
    if text.isascii() or _can_write(usual, text):
        return usual
    from matplotlib.font_manager import findSystemFonts

    return next((file for file in sorted(findSystemFonts()) if _can_write(file, text)), usual)


def _can_write(file: str, text: str) -> bool:
    try:
        font = _font(file, _SMALLEST_TEXT)
        missing = bytes(font.getmask(_NO_CHARACTER))
        return all(bytes(font.getmask(letter)) != missing for letter in set(text) - {" "})
    except OSError:  # Some installed fonts cannot be scaled.
        return False
