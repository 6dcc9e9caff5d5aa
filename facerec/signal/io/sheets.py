"""Find the signals and their labels in a CSV or TSV table."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path

import numpy as np

from facerec.errors import InputError, LimitError
from facerec.files.tables import Row, find_decimal_mark, parse_number, read_rows
from facerec.types import Array

MAX_SHEET_BYTES = 100_000_000
MAX_SHEET_CELLS = 15_000_000

_LABEL = re.compile(r"(label|class|target|category)([ _-]?(name|label|id|val|value))?")
_TIME = re.compile(
    r"(t|time|times|seconds?|sec)([ _]*[(\[]?(?P<unit>s|sec|seconds|ms|us|µs)[)\]]?)?"
)
_SECONDS = {"ms": 1e-3, "us": 1e-6, "µs": 1e-6}
_IDENTIFIER = re.compile(r"|#|id|index|name|file|filename|path|subject|unnamed.*|.*[ _]id")
_COUNTER = re.compile(r"n|sample|timestamp|date|datetime")
_TOTAL = re.compile(r"(grand )?totals?:?|sum|average|mean")
# The top cell of a single column that is a bad value, and no heading.
_SPOILED_NUMBER = re.compile(r"#?n/a|#\S*[!?]|(\w+ )?\(?-?\d+[.,]\d+[-)]?")
_FILE_NAME = re.compile(r".+\.(wav|flac|ogg|mp3|npy|csv|txt)", re.IGNORECASE)
_UCR_NAME = re.compile(r".*_(TRAIN|TEST)")
# A table narrower than this holds a signal in each column.
_SHORTEST_ROW = 4
_ROWS_TO_JUDGE_BY = 1000
_SWAP_MARKS = str.maketrans(",.", ".,")


class NoNumbersError(InputError):
    """The file holds text and no table of numbers."""


@dataclass(frozen=True)
class Layout:
    """What the caller knows about a table.

    `label_column` is "auto", "first", "last", "none" or a name in the header. For "auto", a table
    of numbers alone has labels if they are `expected`, if that leaves rows of `length` samples, or
    if only one outer column holds whole numbers.
    """

    label_column: str = "auto"
    by_column: bool = False
    expected: bool | None = None
    length: int | None = None


@dataclass
class Content:
    """What one file holds. `notes` tell of choices that a user may want to overrule."""

    signals: list[Array]
    labels: list[str] | None = None
    sample_rate: float | None = None
    notes: list[str] = field(default_factory=list)


def read_sheet(path: Path, layout: Layout) -> Content:
    """The table's signals. Errors do not repeat the path."""
    _check_size(path)
    header, rows = _split(read_rows(path))
    width = _common_width(rows, header)
    if width < 16 and any(map(_FILE_NAME.fullmatch, rows[0].cells)):
        raise InputError("it describes other files, and holds no signals itself")
    names = header or [""] * width
    skipped = {i for i, name in enumerate(names) if header and _IDENTIFIER.fullmatch(name)}
    label = _named_label(names, layout)
    times = [i for i, name in enumerate(names) if _TIME.fullmatch(name) or _COUNTER.fullmatch(name)]
    # A headed column without one number holds remarks, or classes.
    remarks = {i for i in range(len(header)) if not any(_is_number(row.cells[i]) for row in rows)}
    narrow = width - len(remarks) < _SHORTEST_ROW <= len(rows)
    if layout.by_column or (label is None and (times or narrow)):
        columns = [i for i in range(width) if i not in {*skipped, *remarks, label}]
        return _by_column(rows, names, columns, times)

    columns = [i for i in range(width) if i not in skipped and i not in times]
    notes = []
    if label is None and layout.label_column == "auto" and columns:
        label = _text_label(rows, columns)
        if label is None and (label := _number_label(rows, columns, layout, path)) is not None:
            notes.append(f"took column {label + 1} for class labels; --label-column changes that")
    values = _numbers(rows, [i for i in columns if i != label and i not in remarks])
    signals = [
        _unpadded(signal, [row] * len(signal)) for signal, row in zip(values, rows, strict=True)
    ]
    return Content(signals, None if label is None else _labels(rows, label), notes=notes)


def _check_size(path: Path) -> None:
    """Refuse a table whose cells, as text, might not fit in 2 GB. A line costs as much as four."""
    if path.stat().st_size <= MAX_SHEET_BYTES:
        content = path.read_bytes()
        cells = content.count(b"\t") or content.count(b";") or content.count(b",")
        if cells + 5 * content.count(b"\n") <= MAX_SHEET_CELLS:
            return
    raise LimitError(
        f"it is past a table's limits of {MAX_SHEET_BYTES // 10**6} MB, {MAX_SHEET_CELLS:,} values "
        f"and {MAX_SHEET_CELLS // 5:,} lines; save it as .npy or .npz"
    )


def label_text(label: object) -> str:
    """A label as text, with one spelling for a whole number: 1.0000e+00 is "1", but 007 stays."""
    text = str(label)
    number = parse_number(text) if re.search(r"[.,]", text) else None
    return str(int(number)) if number is not None and number.is_integer() else text


def _split(rows: list[Row]) -> tuple[list[str], list[Row]]:
    """The header, if there is one, and the rows of data, without titles and comments."""
    widths = sorted(len(row.cells) for row in rows[:_ROWS_TO_JUDGE_BY] if _is_data(row))
    if not widths:
        raise NoNumbersError("it holds no rows of numbers" if rows else "it is empty")
    usual = widths[len(widths) // 2]
    # A title such as "Exported,2024" has a number in it, but is far narrower than the data.
    start = next(
        index
        for index, row in enumerate(rows)
        if _is_data(row) and (2 * len(row.cells) > usual or _is_number(row.cells[0]))
    )
    if len(rows) > start + 1 and _numbers_the_columns(rows[start], rows[start + 1]):
        start += 1
    above = [row for row in rows[:start] if len(row.cells) >= usual]
    if usual == 1 and above and _SPOILED_NUMBER.fullmatch(above[-1].cells[0].casefold()):
        start = rows.index(above.pop())
    data = [row for row in rows[start:] if not above or row.cells != above[-1].cells]
    last = data[-1].cells[0]
    if _TOTAL.fullmatch(last.casefold()) and sum(row.cells[0] == last for row in data) == 1 < len(
        data
    ):
        data.pop()
    return _header(rows[:start], usual), data


def _header(above: Sequence[Row], width: int) -> list[str]:
    """The columns' names in lower case, with any units from a row beneath them."""
    lines = [[cell.casefold().lstrip("#").strip() for cell in row.cells] for row in above[-2:]]
    if len(lines) == 2 and len(lines[0]) >= max(width, 2) and any(map(_is_known, lines[0])):
        named = zip_longest(*lines, fillvalue="")
        return [
            f"{name} {unit}" if _TIME.fullmatch(f"{name} {unit}") else name for name, unit in named
        ]
    return lines[-1] if lines and len(lines[-1]) >= width else []


def _is_known(name: str) -> bool:
    return bool(_LABEL.fullmatch(name) or _TIME.fullmatch(name))


def _is_number(cell: str) -> bool:
    return _parsed(cell) is not None


def _is_data(row: Row) -> bool:
    cells = row.cells if len(row.cells) <= 12 else row.cells[:6] + row.cells[-6:]
    return 2 * sum(map(_is_number, cells)) >= len(cells)


def _numbers_the_columns(row: Row, following: Row) -> bool:
    """Whether this is a header of 0, 1, 2, ..., as data frames are saved with."""
    numbers = [cell for cell in row.cells if _is_number(cell)]
    words = [cell.casefold() for cell in row.cells if not _is_number(cell)]
    if any(_LABEL.fullmatch(word) for word in words):
        return True
    counts = any(numbers == [str(n + first) for n in range(len(numbers))] for first in (0, 1))
    fractions = not all(cell.lstrip("-").isdigit() for cell in following.cells if _is_number(cell))
    return counts and (len(numbers) >= 16 or (len(numbers) > 2 and fractions) or "" in words)


def _common_width(rows: Sequence[Row], header: Sequence[str]) -> int:
    usual = int(np.bincount([len(row.cells) for row in rows]).argmax())
    width = len(header) or usual
    # Empty cells at a row's end are not seen, so a column of occasional remarks looks ragged.
    has_remarks = all(not _is_number(cell) for row in rows for cell in row.cells[usual:])
    for row in rows:
        if has_remarks and len(row.cells) >= usual:
            row.cells.extend([""] * (width - len(row.cells)))
        if len(row.cells) != width:
            raise InputError(
                f"the table is ragged: line {row.line} has {len(row.cells)} values where {width} "
                "are expected; if a signal really is shorter, fill its end with NaN"
            )
    return width


def _named_label(names: list[str], layout: Layout) -> int | None:
    choice = layout.label_column.casefold()
    if choice == "auto":
        found = [i for i, name in enumerate(names) if _LABEL.fullmatch(name)]
        if not found and "y" in names and len(names) > _SHORTEST_ROW and "z" not in names:
            return names.index("y")
        return found[0] if found else None
    places = {**{name: i for i, name in enumerate(names)}, "first": 0, "last": len(names) - 1}
    if choice != "none" and choice not in places:
        raise InputError(f"no column is headed {layout.label_column!r}")
    return None if choice == "none" else places[choice]


def _text_label(rows: Sequence[Row], columns: list[int]) -> int | None:
    """An outer column that is mostly text; of two, the one with fewer different cells."""
    texts = [
        i
        for i in (columns[0], columns[-1])
        if 2 * sum(bool(row.cells[i]) and not _is_number(row.cells[i]) for row in rows) >= len(rows)
    ]
    return min(texts, key=lambda i: len({row.cells[i] for row in rows}), default=None)


def _number_label(
    rows: Sequence[Row], columns: list[int], layout: Layout, path: Path
) -> int | None:
    def whole(column: int) -> set[float]:
        """The column's different values, if all are whole numbers."""
        values = {parse_number(cell) for cell in {row.cells[column] for row in rows}}
        numbers = {value for value in values if value is not None and value.is_integer()}
        return numbers if len(numbers) == len(values) else set()

    if len(columns) == layout.length or len(columns) < 2:
        return None
    first, last = whole(columns[0]), whole(columns[-1])
    if first and _UCR_NAME.fullmatch(path.stem):
        return columns[0]
    if layout.expected or len(columns) - 1 == layout.length:
        # Samples that happen to be whole numbers, or row numbers, vary more than classes do.
        if last and (not first or 1 < len(last) < len(first)):
            return columns[-1]
        return columns[0] if first else None
    if layout.expected is None and not whole(columns[len(columns) // 2]):
        return columns[0] if len(first) > 1 else columns[-1] if len(last) > 1 else None
    return None


def _labels(rows: Sequence[Row], column: int) -> list[str]:
    for row in rows:
        if row.cells[column].casefold() in ("", "nan"):
            raise InputError(f"line {row.line} has no class label")
    return [label_text(row.cells[column]) for row in rows]


def _by_column(rows: list[Row], names: list[str], columns: list[int], times: list[int]) -> Content:
    notes, rate = [], None
    if not any(names) and len(columns) in (2, 3) and _step(_numbers(rows, columns[:1])[:, 0]):
        times = columns[:1]
        notes.append("took column 1 for time, since it rises evenly")
    for column in times:
        if match := _TIME.fullmatch(names[column]):
            step = _step(_numbers(rows, [column])[:, 0])
            rate = float(f"{1 / step / _SECONDS.get(match['unit'], 1):.6g}") if step else None
            if not step:
                notes.append(
                    "its times do not rise evenly, but the samples are taken as if they did"
                )
    values = _numbers(rows, [i for i in columns if i not in times])
    return Content([_unpadded(signal, rows) for signal in values.T], None, rate, notes)


def _step(times: Array) -> float | None:
    """The step of times that rise evenly, but for rounding."""
    steps = np.diff(times)
    even = steps.size and np.all(np.abs(steps - steps.mean()) < 0.5 * steps.mean())
    return float(steps.mean()) if even else None


def _numbers(rows: Sequence[Row], columns: list[int]) -> Array:
    if not columns:
        raise InputError("it has no column of samples")
    marked = (row.cells[i] for row in rows for i in columns if not row.cells[i].isdigit())
    mark = find_decimal_mark(cell for cell in marked if "." in cell or "," in cell)
    with suppress(ValueError):
        cells = (row.cells[i] for row in rows for i in columns)
        plain = cells if mark == "." else (cell.translate(_SWAP_MARKS) for cell in cells)
        return np.fromiter(map(float, plain), float).reshape(len(rows), -1)
    return np.array([[_number(row, i, mark) for i in columns] for row in rows])


def _number(row: Row, column: int, mark: str) -> complex:
    if (number := _parsed(row.cells[column], mark)) is not None:
        return number
    cell = row.cells[column]
    what = f"{cell[:40]!r} is not a number" if cell else "the cell is empty"
    raise InputError(f"line {row.line}, column {column + 1}: {what}")


def _parsed(cell: str, mark: str | None = None) -> complex | None:
    if (real := parse_number(cell, mark)) is not None:
        return real
    # Python writes (1+2j), MATLAB and spreadsheets 1+2i.
    if match := re.fullmatch(r"\(?(.*\d)[ij]\)?", cell.replace(" ", "").replace(",", ".")):
        with suppress(ValueError):
            return complex(f"{match[1]}j")
    return None


def _unpadded(signal: Array, rows: Sequence[Row]) -> Array:
    """The signal without the NaNs that the UCR archive ends shorter ones with."""
    present = np.flatnonzero(~np.isnan(signal))
    kept = signal[: present[-1] + 1] if present.size else signal
    for sample in np.flatnonzero(~np.isfinite(kept))[:1]:
        what = "NaN" if np.isnan(kept[sample]) else "infinity"
        raise InputError(f"line {rows[int(sample)].line} holds {what} within a signal")
    return kept
