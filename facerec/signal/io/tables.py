"""Tell a table's samples from its labels and times, or name the column that leaves a doubt."""

import re
from collections.abc import Sequence

import numpy as np

from facerec.errors import InputError
from facerec.names import name_key
from facerec.signal.io.cells import LABEL_HEADING, MISSING_VALUE, Table
from facerec.signal.io.content import Content, Layout, label_text, unpadded
from facerec.types import Array

_SECONDS = {"ns": 1e-9, "us": 1e-6, "μs": 1e-6, "ms": 1e-3, "min": 60.0, "h": 3600.0}
_TIME_UNIT = re.compile(rf"(?:[^(\[/]*[ _(\[/])?({'|'.join(_SECONDS)}|s|secs?|seconds?)[)\]]?")
_TIME = re.compile(r"(t|times?|timestamp|date|datetime)([ _]*[(\[/].*)?|sec|seconds?")
_IDENTIFIER = re.compile(r"n|sample|id|index|name|file|filename|path|subject|unnamed.*|.*[ _]id")
_FILE_NAME = re.compile(r".+\.(wav|flac|ogg|mp3|npy|csv|txt)", re.IGNORECASE)
# A table narrower than this holds a signal in each column.
_SHORTEST_ROW = 4
# This many samples fall in rising order by chance once in 40,320 times.
_LEAST_RUN = 8


def table_signals(table: Table, layout: Layout, is_ucr: bool = False) -> Content:
    """The table's signals. `is_ucr` says that it is named as the UCR archive's files are."""
    names, count = table.headings, len(table.values)
    if len(names) < 16 and table.rows and any(map(_FILE_NAME.fullmatch, table.rows[0].cells)):
        raise InputError("it describes other files, and holds no signals itself")
    group = _named(table, layout.group_column or "none")
    ignored = [i for name in layout.ignored for i in _named(table, name)]
    left = [i for i in range(len(names)) if i not in group + ignored]
    times = _named(table, layout.time_column, [i for i in left if _is_time(table, i)])
    classes = [i for i in left if LABEL_HEADING.fullmatch(names[i])]
    if "y" in names and "z" not in names and not (classes or times or layout.by_column):
        classes = [i for i in left if names[i] == "y" and len(names) > _SHORTEST_ROW]
    label = _only(table, _named(table, layout.label_column, classes))
    identifiers = [i for i in left if _IDENTIFIER.fullmatch(names[i])]
    identifiers += [0] if any(names) and not names[0] else []
    others = {*times, *classes, *label, *identifiers}
    left = [i for i in left if i not in others]
    # Text stands at the sides. Between samples it is a fault, which `_samples` names.
    numeric = [i for i in left if 2 * table.is_text[:, i].sum() < count] or [len(names)]
    columns = [i for i in left if numeric[0] <= i <= numeric[-1]]
    narrow = len(columns) < _SHORTEST_ROW <= count
    if layout.by_column or (layout.by_column is None and not label and (times or narrow)):
        return _by_column(table, layout, columns, times)
    if times and layout.by_column is None:
        raise InputError(
            f"it has times ({_title(table, times[0])}) as well as classes; say --by-row if each "
            "row is a signal, or --by-column"
        )

    notes = []
    if not label and layout.label_column == "auto":
        texts = [i for i in left if not numeric[0] <= i <= numeric[-1] and _may_be_class(table, i)]
        label = _only(table, texts or _number_labels(table, layout, columns, is_ucr))
        notes = [f"took {_title(table, i)} for class labels" for i in label if i in columns]
    columns = [i for i in columns if i not in label]
    _check_rows_are_signals(table, layout, columns, bool(label))
    signals = [
        unpadded(each, [row] * len(each))
        for each, row in zip(_samples(table, columns), table.lines, strict=True)
    ]
    labels, groups = _texts(table, label, "class label"), _texts(table, group, "group")
    return Content(signals, labels, groups=groups, notes=notes)


def _by_column(table: Table, layout: Layout, columns: list[int], times: list[int]) -> Content:
    notes, rate = [], None
    if len(columns) > 1 and not times and layout.time_column == "auto":
        first = table.values[:, columns[0]].real
        if len(first) >= _SHORTEST_ROW and _step(first):
            notes.append(f"left out {_title(table, columns.pop(0))}, which rises evenly like time")
    _refuse_rising(table, layout, columns if len(columns) > 1 else [])
    for column in times:
        name = table.headings[column]
        unit = _TIME_UNIT.fullmatch(name)
        in_seconds = name in ("t", "time", "times") or layout.time_column != "auto"
        if unit or (in_seconds and not table.is_text[:, column].all()):
            if not (step := _step(_samples(table, [column])[:, 0].real)):
                raise InputError(
                    f"the times in {_title(table, column)} do not rise evenly; resample it, or say "
                    f"--by-column --ignore-column {_choice(table, column)} to take them as even"
                )
            rate = float(f"{1 / step / _SECONDS.get(unit[1] if unit else 's', 1):.6g}")
    signals = [unpadded(each, table.lines) for each in _samples(table, columns).T]
    return Content(signals, sample_rate=rate, notes=notes)


def _check_rows_are_signals(table: Table, layout: Layout, columns: list[int], labels: bool) -> None:
    if len(columns) != layout.length:
        _refuse_rising(table, layout, columns[:1] + columns[-1:])
    if layout.by_column is not None or not columns:
        return
    is_tall = len(table.values) > len(columns) != layout.length
    if is_tall and not labels and (any(table.headings) or not table.rows):
        raise InputError("its signals may be its columns or its rows; say --by-column or --by-row")
    numbers = {i: re.findall(r"-?\d+\.?\d*", table.headings[i]) for i in columns}
    odd = [i for i in columns if not numbers[i]]
    if odd and 2 * len(odd) < len(columns):
        raise InputError(
            f"{_title(table, odd[0])} is not numbered like the samples; say --ignore-column "
            f"{_choice(table, odd[0])}, or --by-row if it is one"
        )
    order = [] if odd else [list(map(float, each)) for each in numbers.values()]
    if sorted(order) not in (order, order[::-1]):
        raise InputError("its numbered columns are out of order; sort them, or say --by-row")


def _refuse_rising(table: Table, layout: Layout, columns: list[int]) -> None:
    for column in columns if layout.time_column == "auto" else ():
        if len(table.values) >= _LEAST_RUN and _rises(table.values[:, column].real):
            choice = _choice(table, column)
            raise InputError(
                f"{_title(table, column)} only rises, like times or row numbers; say --time-column "
                f"{choice} (seconds), --ignore-column {choice}, or for samples --time-column none"
            )


def _is_time(table: Table, column: int) -> bool:
    """A unit of time tells it in any language, unless the column is a series of durations."""
    name = table.headings[column]
    in_unit = _TIME_UNIT.fullmatch(name) and _rises(table.values[:, column].real)
    return bool(in_unit or _TIME.fullmatch(name))


def _rises(values: Array) -> bool:
    steps = np.diff(values)
    return bool(np.all(steps >= 0) and 2 * np.count_nonzero(steps) > len(steps))


def _step(times: Array) -> float | None:
    """The step of times that rise evenly, but for rounding."""
    steps = np.diff(times)
    even = steps.size and np.all(np.abs(steps - steps.mean()) < 0.5 * steps.mean())
    return float(steps.mean()) if even else None


def _may_be_class(table: Table, column: int) -> bool:
    """Remarks leave most rows empty."""
    cells = [row.cells[column] for row in table.rows]
    return 2 * cells.count("") <= len(cells) and not _never_repeats(cells)


def _never_repeats(cells: Sequence[object]) -> bool:
    """Names, dates and row numbers never do, and classes do."""
    return _LEAST_RUN <= len(set(cells)) == len(cells)


def _number_labels(table: Table, layout: Layout, columns: list[int], is_ucr: bool) -> list[int]:
    """The outer columns of whole numbers, where there is a reason to look for labels."""
    if len(columns) < 2 or len(columns) == layout.length:
        return []
    whole = np.all(table.values == table.values.round(), axis=0)
    if is_ucr and whole[columns[0]]:
        return columns[:1]
    outer = [
        i
        for i in (columns[0], columns[-1])
        if whole[i] and not _never_repeats(table.values[:, i].tolist())
    ]
    varied = [i for i in outer if np.ptp(table.values[:, i].real)]
    if layout.labelled or len(columns) - 1 == layout.length:
        return varied or outer
    return [] if layout.labelled is False or whole[columns[len(columns) // 2]] else varied


def _only(table: Table, labels: list[int]) -> list[int]:
    if len(labels) > 1:
        raise InputError(
            f"the classes may be in {_title(table, labels[0])} or {_title(table, labels[1])}; say "
            "which with --label-column"
        )
    return labels


def _named(table: Table, choice: str, found: list[int] | None = None) -> list[int]:
    """The column that an option names: none for "none", and those `found` for "auto"."""
    width = len(table.headings)
    places = {str(i + 1): [i] for i in range(width)} if choice.isdigit() else {}
    places |= {name: [i] for i, name in enumerate(table.headings)}
    places |= {"first": [0], "last": [width - 1], "none": [], "auto": found or []}
    if name_key(choice) not in places:
        raise InputError(f"no column is headed or numbered {choice!r}")
    return places[name_key(choice)]


def _title(table: Table, column: int) -> str:
    name = table.headings[column]
    return f"column {column + 1}" + (f" ({name!r})" if name else "")


def _choice(table: Table, column: int) -> str:
    """How an option can name the column. A heading that is a number comes before a position."""
    outer = {len(table.headings) - 1: "last", 0: "first"}
    number = str(column + 1)
    return outer.get(column, repr(table.headings[column]) if number in table.headings else number)


def _samples(table: Table, columns: list[int]) -> Array:
    if not columns:
        raise InputError("it has no column of samples")
    for row, place in np.argwhere(table.is_text[:, columns])[:1]:
        cell = table.rows[row].cells[columns[place]]
        what = f"{cell[:40]!r} is not a number"
        empty = "the cell is empty; if a signal is shorter than others, fill its end with NaN"
        raise InputError(
            f"line {table.lines[row]}, column {columns[place] + 1}: {what if cell else empty}"
        )
    return table.values[:, columns]


def _texts(table: Table, columns: list[int], what: str) -> list[str] | None:
    if not columns:
        return None
    cells = [row.cells[columns[0]] for row in table.rows] or table.values[
        :, columns[0]
    ].real.tolist()
    for row, cell in enumerate(cells):
        if MISSING_VALUE.fullmatch(str(cell).casefold()):
            raise InputError(f"line {table.lines[row]} has no {what}")
    return [label_text(cell) for cell in cells]
