"""Contact sheets: each group's faces side by side, under its number.

A tile has the number that a spreadsheet gives its row of the manifest, whose header is row 1.
"""

import io
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import count
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont

from facerec.grouping.sorting import GroupedFace
from facerec.imaging.thumbnails import THUMBNAIL
from facerec.parallel import batched

_COLUMNS, _ROWS = 16, 20
_GAP, _HEADING, _CAPTION = 6, 26, 20
_CELL = THUMBNAIL + _GAP, _HEADING + THUMBNAIL + _CAPTION + _GAP
_FIRST_ROW = 2
# Neighbouring groups alternate between two shades.
_SHADES = (0, 84, 140), (70, 70, 70)


class _Run(NamedTuple):
    """Faces of one group that stand in one row."""

    number: int
    title: str
    faces: list[GroupedFace]


def contact_sheets(groups: Sequence[list[GroupedFace]]) -> Iterator[Image.Image]:
    """As many pages as it takes to show every face."""
    font = ImageFont.load_default(15)

    # Rendering a caption takes longer than decoding its face, so its pieces are rendered once.
    @cache
    def lettering(text: str) -> Image.Image:
        mask = Image.new("L", (round(font.getlength(text)), _CAPTION))
        ImageDraw.Draw(mask).text((0, _CAPTION // 2), text, "white", font, "lm")
        return mask

    manifest_rows = count(_FIRST_ROW)
    for rows in batched(_rows(groups), _ROWS):
        columns = max(sum(len(run.faces) for run in row) for row in rows)
        page = Image.new("RGB", (columns * _CELL[0] + _GAP, len(rows) * _CELL[1] + _GAP), "white")
        draw = ImageDraw.Draw(page)
        for line, row in enumerate(rows):
            left, top = _GAP, _GAP + line * _CELL[1]
            for run in row:
                right = left + len(run.faces) * _CELL[0] - _GAP - 1
                bottom = top + _HEADING + THUMBNAIL + _CAPTION - 1
                draw.rectangle((left, top, right, bottom), _SHADES[run.number % 2])
                draw.text((left + 4, top + 4), run.title, "white", font)
                for face in run.faces:
                    with Image.open(io.BytesIO(face.thumbnail)) as picture:
                        page.paste(
                            picture, (left + (THUMBNAIL - picture.width) // 2, top + _HEADING)
                        )
                    caption = [lettering(text) for text in ("row ", *str(next(manifest_rows)))]
                    pen = left + (THUMBNAIL - sum(mask.width for mask in caption)) // 2
                    for mask in caption:
                        draw.bitmap((pen, bottom - _CAPTION), mask, "white")
                        pen += mask.width
                    left += _CELL[0]
        yield page


def _rows(groups: Sequence[list[GroupedFace]]) -> Iterator[list[_Run]]:
    """Small groups share a row, and only one that is longer than a row is broken."""
    row: list[_Run] = []
    for number, group in enumerate(groups, 1):
        for part, faces in enumerate(batched(group, _COLUMNS)):
            if sum(len(run.faces) for run in row) + len(faces) > _COLUMNS:
                yield row
                row = []
            title = f"Group {number}"
            if len(faces) > 1:
                title += ", continued" if part else f": {len(group):,} faces"
            row.append(_Run(number, title, faces))
    if row:
        yield row
