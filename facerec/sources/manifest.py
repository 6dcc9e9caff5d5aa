"""A CSV manifest: a row per image, with its person, its face's box and any other columns."""

import math
import os
import re
from bisect import bisect
from collections import defaultdict
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from facerec.errors import InputError
from facerec.files.tables import (
    AMBIGUOUS_NUMBER,
    ERROR_VALUE,
    SUMMARY,
    Row,
    parse_number,
    read_rows,
)
from facerec.names import clean_name, name_key
from facerec.sources.columns import PATHS, check_namesakes, key, roles_of
from facerec.sources.folder import has_photo_suffix
from facerec.sources.layout import ManifestLayout
from facerec.sources.listed_paths import find_files
from facerec.sources.sample import Sample
from facerec.types import Box

_MOST_TITLE_ROWS = 30
# Lists made for training scripts have `s1/1.pgm 0`, with only a space between.
_SPACED_LABEL = re.compile(r"(.+\.\w{3,4})\s+(\S.*)")
# Case matters, since Na, Nan and Null are names.
_NO_NAME = re.compile(r"[-–—?]+|NA|NaN|nan|NULL|null|None|<NA>|\\N|[nN]\.[aA]\.")


class NotAManifestError(InputError):
    """A text file lists no images."""


def read_manifest(manifest: str | os.PathLike[str], layout: ManifestLayout) -> list[Sample]:
    """The rows of a manifest. Names may be missing; a name on one row names the row's `group`."""
    folder = Path(manifest).parent
    rows = [_unspaced(r) for r in read_rows(manifest, layout.encoding) if not _is_comment(r)]
    try:
        header, *rows = _from_header_on(rows, folder, layout)
        # Files that were joined repeat their header, and each has group numbers of its own.
        joins = {row.line for row in rows if _is_repeated(header, row)}
        headings = [*layout.columns, *header.cells[len(layout.columns) :]]
        rows = [Row(n, c + [""] * (len(headings) - len(c))) for n, c in rows if n not in joins]
        if not rows:
            return []
        files = next(filter(None, (_files(row, folder) for row in rows[:_MOST_TITLE_ROWS])), [])
        roles = roles_of(headings, rows[0].cells, files, layout)
        paths = find_files([row.cells[next(iter(roles))] for row in rows], folder)
        samples = [_sample(*each, headings, roles) for each in zip(rows, paths, strict=True)]
        if not layout.columns:
            check_namesakes(headings, roles, rows, [sample.name or "" for sample in samples])
        return _name_groups(rows, samples, roles, sorted(joins))
    except InputError as error:
        raise type(error)(f"{manifest}: {error}") from None


def _is_header(row: Row) -> bool:
    is_path = re.compile("|".join(PATHS)).fullmatch
    return not any(map(has_photo_suffix, row.cells)) and any(map(is_path, map(key, row.cells)))


def _is_repeated(header: Row, row: Row) -> bool:
    if row.cells != header.cells and _is_header(row):
        own, first = list(map(key, row.cells)), list(map(key, header.cells))
        if own != first and set(own) & set(first):
            raise InputError(f"line {row.line} is another header; give each table its own file")
        return own == first
    return row.cells == header.cells


def _is_comment(row: Row) -> bool:
    first, *rest = row.cells
    is_remark = re.match("#." if rest else "#", first) and not ERROR_VALUE.fullmatch(first)
    is_total = SUMMARY.fullmatch(first) and None not in map(parse_number, filter(None, rest))
    return bool(is_remark or is_total) and not (
        any(map(has_photo_suffix, row.cells)) or _is_header(row)
    )


def _unspaced(row: Row) -> Row:
    is_one_cell = len(row.cells) == 1 and not has_photo_suffix(row.cells[0])
    match = is_one_cell and _SPACED_LABEL.fullmatch(row.cells[0])
    return Row(row.line, [match[1], match[2]]) if match and has_photo_suffix(match[1]) else row


def _from_header_on(rows: list[Row], folder: Path, layout: ManifestLayout) -> list[Row]:
    """The rows without their titles. A table that has no header is given one."""
    start = rows[:_MOST_TITLE_ROWS]
    first = next((at for at, row in enumerate(start) if _files(row, folder)), len(start))
    if headers := [at for at in reversed(range(first)) if _is_header(rows[at])]:
        return rows[max(headers, key=lambda at: len(rows[at].cells)) :]
    if first == len(start):
        raise NotAManifestError("it lists no images: it needs a column of paths, headed `path`")
    path, width = _files(rows[first], folder)[0], max(len(rows[first].cells), 2)
    # Above the first file, a row that is as wide is a header, unless it too lists something.
    while first and len(rows[first - 1].cells) >= width:
        first -= 1
        if not re.search(r"[/\\]|\d\d|^#.", rows[first].cells[path]):
            return rows[first:]
    # Where names are of no use, only a box could change the result.
    if width > (2 if layout.named else 4) and not layout.columns:
        raise InputError(
            f"line {rows[first].line} has {width} columns and no header; add one, or say what they "
            "hold, as in --columns path,name,name or --columns name,-,path"
        )
    others = ["name"] if width == 2 else [f"column {at + 1}" for at in range(width) if at != path]
    return [Row(0, [*others[:path], "path", *others[path:]]), *rows[first:]]


def _files(row: Row, folder: Path) -> list[int]:
    # Unlike Path.is_file, this does not raise on a sentence too long for a file name.
    exist = [os.path.isfile(folder / cell.replace("\\", "/")) for cell in row.cells]  # noqa: PTH113
    return [at for at, cell in enumerate(row.cells) if exist[at] or has_photo_suffix(cell)]


def _sample(row: Row, path: Path, headings: list[str], roles: dict[int, str]) -> Sample:
    cells = row.cells
    try:
        if len(cells) > len(headings):
            raise InputError(
                f"{len(cells)} cells for {len(headings)} columns; name every column, and put "
                "quotation marks around a cell that contains the separator"
            )
        if not cells[next(iter(roles))]:
            raise InputError("the row names no image")
        name = _person([cells[at] for at in roles if roles[at] == "name"])
        box = _box({role: cells[at] for at, role in roles.items() if role not in ("path", "name")})
    except InputError as error:
        raise InputError(f"line {row.line}: {error}") from None
    kept = [at for at, title in enumerate(headings) if at not in roles and title not in ("", "-")]
    return Sample(path, str(path), name, {headings[at].lower(): cells[at] for at in kept}, box)


def _person(parts: list[str]) -> str | None:
    if any(map(ERROR_VALUE.fullmatch, parts)):
        return None
    # Data frames write whole numbers as 3.0 once their column has a gap.
    parts = [re.sub(r"^(\d+)[.,]0$", r"\1", part) for part in parts if not _NO_NAME.fullmatch(part)]
    # Beside `Surname`, a column `Name` holds the first name in some lists, and both in others.
    if len(parts) == 2 and " " in parts[0] and name_key(parts[1]) in name_key(parts[0]).split():
        parts.pop()
    name = " ".join(parts)
    return clean_name(name) if name_key(name) else None


def _box(sides: dict[str, str]) -> Box | None:
    if not any(cells := sides.values()):
        return None
    uneven = [cell for cell in cells if re.search("[.,]", cell)]
    if uneven and all(map(AMBIGUOUS_NUMBER.fullmatch, uneven)):
        raise InputError(f"{uneven[0]} may have decimals or thousands; save it without separators")
    numbers = [n for n in map(parse_number, cells) if n is not None and math.isfinite(n)]
    if len(numbers) == 4 and "xmax" in sides:
        numbers[2:] = numbers[2] - numbers[0], numbers[3] - numbers[1]
    if len(numbers) < 4 or min(numbers[2:]) <= 1:
        raise InputError(f"x, y, width and height must be in pixels, not {', '.join(cells)}")
    x, y, width, height = map(round, numbers)
    return x, y, width, height


def face_group(sample: Sample) -> str:
    """The group that `facerec group` put a face in, if any.

    Its rows have a box. In other tables a `group` is a team or a cohort, and not one person.
    """
    return name_key(sample.columns.get("group", "")) if sample.box else ""


def _name_groups(
    rows: list[Row], samples: list[Sample], roles: dict[int, str], joins: list[int]
) -> list[Sample]:
    groups = [(bisect(joins, row.line), face_group(samples[at])) for at, row in enumerate(rows)]
    names: dict[tuple[int, str], dict[str, str]] = defaultdict(dict)
    for sample, group in zip(samples, groups, strict=True):
        if sample.name and group[1]:
            names[group].setdefault(name_key(sample.name), sample.name)
    numbers = [(part, int(g), at) for at, (part, g) in enumerate(groups) if g.isdecimal()]
    falls = [later for earlier, later in pairwise(numbers) if later < earlier]
    for at, row in enumerate(rows):
        # A row marked N/A or ? was not left for its group to name.
        is_blank = not any(row.cells[i] for i in roles if roles[i] == "name")
        if is_blank and len(names[groups[at]]) == 1:
            if falls and all(number == 1 for _, number, _ in falls):
                raise InputError(
                    f"line {rows[falls[0][2]].line} starts again at group 1. If manifests were "
                    "joined there, repeat the header above it; if not, sort the rows by group"
                )
            samples[at] = replace(samples[at], name=next(iter(names[groups[at]].values())))
    return samples
