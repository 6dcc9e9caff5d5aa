"""A CSV manifest: a row per image, with its person, its face's box and any other columns."""

import math
import os
import re
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

from facerec.errors import InputError
from facerec.files.tables import Row, parse_number, read_rows
from facerec.names import clean_name, name_key
from facerec.sources.folder import has_photo_suffix
from facerec.sources.listed_paths import find_files
from facerec.sources.sample import Sample

# Headers without case, spaces or punctuation. Where a table has several, the earliest here wins.
_PATH_HEADERS = (
    "path", "filepath", "imagepath", "imgpath", "photopath", "file", "filename", "imagefile",
    "image", "imagename", "img", "photo", "picture",
)  # fmt: skip
_PEOPLE = (
    "person", "student", "pupil", "employee", "member", "participant", "patient", "guest", "user",
)  # fmt: skip
# In a school's list, `class` and `subject` are not the person, so they come after all that are.
_NAME_HEADERS = (
    "name", "fullname", *(f"{noun}name" for noun in _PEOPLE), *_PEOPLE, "identity", "label",
    *(f"{noun}id" for noun in _PEOPLE), "subject", "subjectid", "class", "classid", "target",
)  # fmt: skip
_NAME_PARTS = (
    ("firstname", "givenname", "forename", "name"),
    ("lastname", "familyname", "surname"),
)
_BOX_HEADERS = (("x", "left"), ("y", "top"), ("width", "w"), ("height", "h"))
_MOST_TITLE_ROWS = 30
_SPACED_LABEL = re.compile(r"(.+\.\w{3,4})\s+(\S.*)")


class NotAManifestError(InputError):
    """A text file lists no images."""


def read_manifest(manifest: str | os.PathLike[str]) -> list[Sample]:
    """The rows of a manifest. Names may be missing; a name on one row names the row's `group`."""
    folder = Path(manifest).parent
    rows = [_split_spaced_label(row) for row in read_rows(manifest) if not _is_comment(row)]
    try:
        header, rows, path_column = _find_table(rows, folder)
    except InputError as error:
        raise type(error)(f"{manifest} {error}") from None
    rows = _without_footer(rows, path_column, folder)
    keys = [_key(title) for title in header]
    keys[path_column] = ""
    name_columns = _name_columns(keys)
    box_columns = _all_columns(keys, _BOX_HEADERS)
    others = set(range(len(header))) - {path_column, *name_columns, *box_columns}
    titles = {column: header[column].lower() for column in sorted(others) if header[column]}
    padded = [row.cells + [""] * (len(header) - len(row.cells)) for row in rows]
    paths = find_files([cells[path_column] for cells in padded], folder)
    samples = []
    for row, cells, path in zip(rows, padded, paths, strict=True):
        try:
            if len(cells) > len(header):
                raise InputError(
                    f"{len(cells)} cells for {len(header)} columns; name every column, and put "
                    "quotation marks around a cell that contains the separator"
                )
            if not cells[path_column]:
                raise InputError("the row names no image")
            name = _joined([cells[column] for column in name_columns])
            columns = {title: cells[column] for column, title in titles.items()}
            box = _box([cells[column] for column in box_columns])
            samples.append(Sample(path, str(path), _person(name), columns, box))
        except InputError as error:
            raise InputError(f"{manifest}, line {row.line}: {error}") from None
    return _name_groups(samples)


def _is_comment(row: Row) -> bool:
    return row.cells[0].startswith("#") and not (
        any(map(has_photo_suffix, row.cells)) or _column(_keys(row), _PATH_HEADERS) is not None
    )


def _split_spaced_label(row: Row) -> Row:
    """Lists made for training scripts have `s1/1.pgm 0`, with only a space between."""
    if len(row.cells) == 1 and not has_photo_suffix(row.cells[0]):
        match = _SPACED_LABEL.fullmatch(row.cells[0])
        if match and has_photo_suffix(match[1]):
            return Row(row.line, [match[1], match[2]])
    return row


def _find_table(rows: list[Row], folder: Path) -> tuple[list[str], list[Row], int]:
    """The header (made up if there is none), the rows below it, and which column has the paths."""
    above: list[Row] = []
    files: list[int] = []
    for row in rows[:_MOST_TITLE_ROWS]:
        if files := [at for at, cell in enumerate(row.cells) if _is_file_name(cell, folder)]:
            break
        above.append(row)
    headers = [row for row in above if _column(_keys(row), _PATH_HEADERS) is not None]
    if headers:
        header = max(reversed(headers), key=lambda row: len(row.cells))
    elif not files:
        raise NotAManifestError("lists no images: it needs a column of paths, headed `path`")
    elif above and len(above[-1].cells) >= max(2, len(rows[len(above)].cells)):
        header = above[-1]
    else:
        return _made_up_header(rows[len(above) :], files[0]), rows[len(above) :], files[0]
    keys = _keys(header)
    titled = [keys.index(key) for key in _PATH_HEADERS if key in keys]
    path_column = next((at for at in titled if at in files), (titled or files)[0])
    # Joined or printed tables repeat their header.
    below = [row for row in rows if row.line > header.line and row.cells != header.cells]
    return header.cells, below, path_column


def _made_up_header(rows: list[Row], path_column: int) -> list[str]:
    """Without a header, the column after the paths holds the names, or else the one before."""
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > path_column + 1)
    usual = max(sorted(widths), key=widths.__getitem__, default=path_column + 1)
    header = [f"column {at + 1}" for at in range(usual)]
    header[path_column + 1 if widths else path_column - 1] = "name"
    header[path_column] = "path"
    return header


def _without_footer(rows: list[Row], path_column: int, folder: Path) -> list[Row]:
    """Leave off last rows such as `Total,40`, where every row above them lists a `.jpg` or such."""
    cells = ["".join(row.cells[path_column : path_column + 1]) for row in rows]
    end = next((at for at, cell in enumerate(cells) if not has_photo_suffix(cell)), len(cells))
    is_footer = end > 0 and not any(
        not cell or re.search(r"[/\\]|\.\w", cell) or _is_file_name(cell, folder)
        for cell in cells[end:]
    )
    return rows[:end] if is_footer else rows


def _is_file_name(cell: str, folder: Path) -> bool:
    # Unlike Path.is_file, this does not raise on a sentence too long for a file name.
    return has_photo_suffix(cell) or os.path.isfile(folder / cell.replace("\\", "/"))  # noqa: PTH113


def _key(title: str) -> str:
    return re.sub(r"[\W_]", "", name_key(title))


def _keys(row: Row) -> list[str]:
    return [_key(cell) for cell in row.cells]


def _column(keys: list[str], wanted: tuple[str, ...]) -> int | None:
    return next((keys.index(key) for key in wanted if key in keys), None)


def _all_columns(keys: list[str], wanted: tuple[tuple[str, ...], ...]) -> list[int]:
    """A column for each of the wanted ones, or none if any is missing."""
    columns = [at for headers in wanted if (at := _column(keys, headers)) is not None]
    return columns if len(columns) == len(wanted) else []


def _name_columns(keys: list[str]) -> list[int]:
    return _all_columns(keys, _NAME_PARTS) or _all_columns(keys, (_NAME_HEADERS,))


def _joined(parts: list[str]) -> str:
    """Beside `Surname`, a column `Name` holds the first name in some lists, and both in others."""
    is_whole = len(parts) == 2 and f" {name_key(parts[1])} " in f" {name_key(parts[0])} "
    return parts[0] if is_whole and " " in parts[0].strip() else " ".join(parts)


def _person(cell: str) -> str | None:
    # Data frames write whole numbers as 3.0 once their column has a gap.
    cell = re.sub(r"^(\d+)[.,]0$", r"\1", cell)
    return clean_name(cell) if name_key(cell) else None


def _box(cells: list[str]) -> tuple[int, int, int, int] | None:
    if not any(cells):
        return None
    numbers = [n for n in map(parse_number, cells) if n is not None and math.isfinite(n)]
    if len(numbers) < 4 or min(numbers[2:]) <= 1:
        raise InputError(f"x, y, width and height must be in pixels, not {', '.join(cells)}")
    x, y, width, height = map(round, numbers)
    return x, y, width, height


def face_group(sample: Sample) -> str:
    """The group that `facerec group` put a face in, if any.

    Its rows have a box. In other tables a `group` is a team or a cohort, and not one person.
    """
    return sample.columns.get("group", "") if sample.box else ""


def _name_groups(samples: list[Sample]) -> list[Sample]:
    spellings: dict[str, dict[str, str]] = defaultdict(dict)
    for sample in samples:
        if sample.name and (group := face_group(sample)):
            spellings[group].setdefault(name_key(sample.name), sample.name)
    agreed = {group: names.popitem()[1] for group, names in spellings.items() if len(names) == 1}
    return [
        sample if sample.name else replace(sample, name=agreed.get(face_group(sample)))
        for sample in samples
    ]
