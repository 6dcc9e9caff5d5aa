"""Results on standard output; progress, warnings and unusable inputs on standard error."""

import csv
import json
import sys
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from io import TextIOWrapper
from itertools import chain, islice
from typing import Literal, TypeVar

import click

from facerec.parallel import batched
from facerec.rows import Row, json_safe

Format = Literal["table", "json", "csv"]
Item = TypeVar("Item")

SOME_INPUTS_UNUSED = 1
# A table is aligned this many rows at a time, so that a long one streams.
_TABLE_BLOCK = 100
# Controls, line breaks, undecodable bytes, and the marks that reorder the text after them.
_UNPRINTABLE_CATEGORIES = {"Cc", "Cs", "Zl", "Zp"}
_REORDERING = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}


def printable(text: str) -> str:
    """`text` with whatever could steer a terminal written as an escape."""
    if text.isprintable():
        return text
    return "".join(
        ascii(character)[1:-1]
        if unicodedata.category(character) in _UNPRINTABLE_CATEGORIES
        or unicodedata.bidirectional(character) in _REORDERING
        else character
        for character in text
    )


def counted(count: int, singular: str, plural: str | None = None) -> str:
    """A count with its noun: 1 face, 2 faces."""
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def say(text: str = "") -> None:
    """Print one line of a result."""
    print(printable(text))


def complain(text: str) -> None:
    """Print one line on standard error, under the program's name."""
    note(f"facerec: {text}")


def warn(text: str) -> None:
    complain(f"warning: {text}")


def note(text: str) -> None:
    """Print one line on standard error."""
    with _bars_lifted():
        print(printable(text), file=sys.stderr)


class Unusable:
    """Names each input that cannot be used, and ends the command with status 1 if there was any.

    with Unusable() as unusable:
        unusable.report(path, reason)
    """

    def __init__(self) -> None:
        self.count = 0

    def report(self, path: object, reason: object) -> None:
        self.count += 1
        complain(f"skipped {path}: {reason}")

    def __enter__(self) -> "Unusable":
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        if error_type is None and self.count:
            raise click.exceptions.Exit(SOME_INPUTS_UNUSED)


def progress(
    items: Iterable[Item], desc: str = "", *, total: int | None = None, unit: str = "photo"
) -> Iterator[Item]:
    """Yield `items`, with a bar on standard error if that is a terminal and there are several."""
    remaining = iter(items)
    # Importing tqdm would slow down the work on a single photo.
    start = list(islice(remaining, 2)) if sys.stderr.isatty() else []
    if len(start) < 2:
        yield from chain(start, remaining)
        return
    from tqdm import tqdm

    yield from tqdm(chain(start, remaining), desc, total, leave=False, unit=unit)


def _bars_lifted() -> AbstractContextManager[object]:
    if "tqdm" not in sys.modules:
        return nullcontext()
    from tqdm import tqdm

    return tqdm.external_write_mode()


def write_json(row: Row) -> None:
    """Print one object on one line."""
    print(json.dumps(json_safe(row)))


def write_rows(rows: Iterable[Row], form: Format, columns: Sequence[str] | None = None) -> None:
    """Print rows as they come. A table or CSV shows `columns`: by default, the first row's keys."""
    if form == "json":
        for row in rows:
            with _bars_lifted():
                write_json(row)
                sys.stdout.flush()
        return
    # No header appears before the first row does, since making that row may fail.
    remaining = iter(rows)
    first = next(remaining, None)
    header = list(columns or first or ())
    rows = remaining if first is None else chain([first], remaining)
    write: Callable[[list[str], Iterable[list[object]]], None]
    write = _write_csv if form == "csv" else _write_table
    if header:
        write(header, ([row.get(column) for column in header] for row in rows))


def _write_csv(header: list[str], rows: Iterable[list[object]]) -> None:
    from facerec.files.tables import csv_cell

    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    writer = csv.writer(sys.stdout, lineterminator="\n")
    as_text = printable if sys.stdout.isatty() else str
    for row in chain([list[object](header)], rows):
        with _bars_lifted():
            writer.writerow(csv_cell(as_text(c)) if isinstance(c, str) else c for c in row)


def _write_table(header: list[str], rows: Iterable[list[object]]) -> None:
    widths = [0] * len(header)
    for block in batched(chain([list[object](header)], rows), _TABLE_BLOCK):
        texts = [[_table_cell(cell) for cell in row] for row in block]
        numeric = [any(type(row[i]) in (int, float) for row in block) for i in range(len(header))]
        widths = [max(width, *(_width(row[i]) for row in texts)) for i, width in enumerate(widths)]
        with _bars_lifted():
            for row in texts:
                print("  ".join(map(_padded, row, widths, numeric)).rstrip())
            sys.stdout.flush()


def _table_cell(value: object) -> str:
    if value is None:
        return "-"
    return f"{value:.3f}" if isinstance(value, float) else printable(str(value))


def _padded(text: str, width: int, to_the_right: bool) -> str:
    padding = " " * (width - _width(text))
    return padding + text if to_the_right else text + padding


def _width(text: str) -> int:
    """The terminal columns that `text` takes: two for a wide character, none for an accent."""
    if text.isascii():
        return len(text)
    return sum(
        2 if unicodedata.east_asian_width(character) in "WF" else 1
        for character in text
        if not unicodedata.combining(character)
    )
