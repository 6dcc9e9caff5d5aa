"""What the signal commands read and write, and the options that say how."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from facerec.commands.options import Command
from facerec.commands.output import Unusable, complain, note
from facerec.files.writing import whole_file

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from facerec.signal.io.reading import Dataset
    from facerec.signal.io.sheets import Layout

SOURCE = click.Path(path_type=Path)


class Number(click.FloatRange):
    """A range that NaN and infinity are outside of."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        return number if math.isfinite(number) else self.fail(f"{value} is not finite.", param, ctx)


POSITIVE = Number(min=0, min_open=True)


@dataclass(frozen=True)
class Reader:
    """Reads sources as the options ask, naming the files that it has to skip."""

    layout: "Layout"
    sample_rate: float | None
    unusable: Unusable
    noted: set[str]

    def note(self, path: Path, text: str) -> None:
        """Tell of a choice once, however many files it was made for."""
        if text not in self.noted:
            self.noted.add(text)
            complain(f"{path}: {text}")

    def read(self, sources: Sequence[Path], *, labelled: bool | None = None) -> "Dataset":
        from facerec.signal.io.reading import read_signals

        return read_signals(
            *sources,
            layout=replace(self.layout, expected=labelled),
            sample_rate=self.sample_rate,
            skip=self.unusable.report,
            note=self.note,
        )


def reader(command: Command) -> Command:
    """--sample-rate, --label-column and --by-column, as `reader`."""

    @click.option("--sample-rate", type=POSITIVE, metavar="HZ", help="For files that state none.")
    @click.option(
        "--label-column",
        default="auto",
        metavar="WHICH",
        help="A table's column of classes: first, last, none or its heading.  [default: found]",
    )
    @click.option("--by-column", is_flag=True, help="A table's signals are columns, not rows.")
    @functools.wraps(command)
    def reading(
        *, sample_rate: float | None, label_column: str, by_column: bool, **rest: Any
    ) -> None:
        from facerec.signal.io.sheets import Layout

        with Unusable() as unusable:
            layout = Layout(label_column, by_column)
            command(reader=Reader(layout, sample_rate, unusable, set()), **rest)

    return reading


def _target(name: str, suffixes: Sequence[str], help: str) -> Callable[[Command], Command]:
    def check(_context: click.Context, _option: click.Parameter, path: Path | None) -> Path | None:
        if path and path.suffix.lower() not in suffixes:
            raise click.BadParameter(f"{path} must end in {' or '.join(suffixes)}.")
        if path and not path.resolve().parent.is_dir():
            raise click.BadParameter(f"there is no folder {path.parent}.")
        return path

    kind = click.Path(dir_okay=False, path_type=Path)
    return click.option(name, type=kind, metavar="FILE", callback=check, help=help)


def plot_option(what: str) -> Callable[[Command], Command]:
    return _target("--plot", (".png", ".svg", ".pdf"), f"Draw {what} (.png, .svg or .pdf).")


def arrays_option(what: str) -> Callable[[Command], Command]:
    return _target("--output", (".npz",), f"Save {what} (.npz).")


def save_figure(figure: "Figure", path: Path) -> None:
    import warnings

    with warnings.catch_warnings(), whole_file(path) as stream:
        # A file name in a script that the font lacks only leaves boxes in the title.
        warnings.filterwarnings("ignore", "Glyph")
        figure.savefig(stream, format=path.suffix[1:].lower(), dpi=110)
    note(f"Drew {path}")


def save_results(path: Path, **arrays: Any) -> None:
    """Write an .npz, replacing only an earlier result of its kind, never data or a model."""
    import zipfile

    import numpy as np

    if path.exists() and path.stat().st_size:
        ours = zipfile.is_zipfile(path)
        if ours:
            with zipfile.ZipFile(path) as bundle:
                ours = {name.removesuffix(".npy") for name in bundle.namelist()} == set(arrays)
        if not ours:
            raise click.UsageError(
                f"{path} exists and holds something else, so it is left as it is"
            )
    with whole_file(path) as stream:
        np.savez(stream, **arrays)
    note(f"Wrote {path}")
