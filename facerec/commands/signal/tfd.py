"""`facerec signal tfd`."""

import math
from pathlib import Path
from typing import TYPE_CHECKING

import click

from facerec.commands import options
from facerec.commands.output import Format, counted, note, printable, write_rows
from facerec.commands.signal import files
from facerec.errors import InputError

if TYPE_CHECKING:
    from facerec.signal.distributions import Distribution
    from facerec.signal.kernels import Kernel
    from facerec.types import Array

_KERNELS = ("optimal", "gaussian", "choi-williams", "wigner", "spectrogram")
_MOST_WHOLE = 1024
_DEFAULT_FRAME = 256
_TUNING_FRAMES = 200
# A complex signal with more of its energy than this below zero needs both sides of the axis.
_NEGATIVE_ENERGY = 0.02


@click.command()
@click.argument("source", type=files.SOURCE)
@click.option(
    "--kernel",
    "name",
    type=click.Choice(_KERNELS, case_sensitive=False),
    default=_KERNELS[0],
    show_default=True,
    help="optimal is the radially Gaussian kernel shaped to this signal; gaussian is round.",
)
@click.option(
    "--volume", type=files.POSITIVE, default=2.0, show_default=True, help="Less smooths more."
)
@click.option("--ambiguity", is_flag=True, help="Give the ambiguity function instead.")
@click.option("--index", type=click.IntRange(min=0), help="Which of several signals, from 0.")
@click.option(
    "--frame",
    "frame_length",
    type=click.IntRange(min=0),
    metavar="N",
    help=f"Frame length; 0 for none.  [default: {_DEFAULT_FRAME} past {_MOST_WHOLE:,} samples]",
)
@click.option("--fmin", type=float, default=-math.inf, metavar="HZ", help="The lowest frequency.")
@click.option("--fmax", type=float, default=math.inf, metavar="HZ", help="The highest frequency.")
@click.option("--db/--linear", default=None, help="The picture's scale.  [default: dB if framed]")
@files.arrays_option("the values and their axes")
@files.plot_option("the distribution")
@files.reader
@options.output_format
def tfd(
    source: Path,
    name: str,
    volume: float,
    ambiguity: bool,
    index: int | None,
    frame_length: int | None,
    fmin: float,
    fmax: float,
    db: bool | None,
    output: Path | None,
    plot: Path | None,
    reader: files.Reader,
    form: Format,
) -> None:
    """Compute one signal's time-frequency distribution, and print where it peaks."""
    if ambiguity and (fmin, fmax) != (-math.inf, math.inf):
        raise click.UsageError("--ambiguity has no frequency axis for --fmin and --fmax")
    import numpy as np

    from facerec.signal import distributions

    path, signal, rate = _chosen(source, index, reader)
    if frame_length is None and name == "spectrogram":
        frame_length = min(_DEFAULT_FRAME, 4 * math.isqrt(len(signal)))
    elif frame_length is None:
        frame_length = _DEFAULT_FRAME if len(signal) > _MOST_WHOLE else 0
    plane: distributions.Ambiguity | distributions.Distribution
    if ambiguity:
        name, frame_length = "ambiguity", 0
        plane = distributions.ambiguity(signal, rate or 1.0)
        heights, axes = np.abs(plane.values), {"lags": plane.lags, "dopplers": plane.dopplers}
    else:
        plane = _distribution(signal, rate or 1.0, name, volume, frame_length).between(fmin, fmax)
        heights, axes = plane.values, {"frequencies": plane.frequencies, "times": plane.times}

    if output:
        files.save_results(output, values=plane.values, **axes)
    if plot:
        from facerec.signal.plots import plot_plane

        title, decibels = (
            printable(f"{Path(path).name}: {name}"),
            frame_length if db is None else db,
        )
        files.save_figure(plot_plane(plane, title, hertz=bool(rate), decibels=bool(decibels)), plot)
    row = {"path": path, "kernel": name, "samples": len(signal), "sample_rate": rate}
    row |= {"frame": frame_length or None, "rows": plane.shape[0], "columns": plane.shape[1]}
    peak = np.unravel_index(heights.argmax(), heights.shape)
    names = ("peak_lag", "peak_doppler") if ambiguity else ("peak_frequency", "peak_time")
    row |= {key: float(axis[i]) for key, axis, i in zip(names, axes.values(), peak, strict=True)}
    write_rows([row], form)


def _chosen(
    source: Path, index: int | None, reader: files.Reader
) -> "tuple[str, Array, float | None]":
    dataset = reader.read([source])
    count = len(dataset.paths)
    if index is None and count > 1:
        note(f"Took the first of {count:,} signals; --index chooses another")
    index = index or 0
    if index >= count:
        raise InputError(f"--index {index} is past the {counted(count, 'signal')} in {source}")
    return dataset.paths[index], dataset.recordings.signals[index], dataset.recordings.rates[index]


def _distribution(
    signal: "Array", rate: float, name: str, volume: float, frame_length: int
) -> "Distribution":
    from facerec.signal import planes
    from facerec.signal.distributions import cohen, framed_cohen
    from facerec.signal.recordings import frame
    from facerec.signal.spectrograms import spectrogram

    some = signal[None]
    if 0 < frame_length < len(signal):
        frames = frame(signal, frame_length)
        some = frames[:: -(-len(frames) // _TUNING_FRAMES)]
    two_sided = not planes.is_one_sided(some, _NEGATIVE_ENERGY)
    if name == "spectrogram":
        whole = spectrogram(signal, rate, frame_length=frame_length)
        return whole if two_sided else whole.between(0)
    kernel = _kernel(name, volume, planes.both_sides(some) if two_sided else some)
    if frame_length:
        return framed_cohen(
            signal, kernel, rate, frame_length=frame_length, two_sided=two_sided, wrap=False
        )
    return cohen(signal, kernel, rate, two_sided=two_sided, wrap=False)


def _kernel(name: str, volume: float, frames: "Array") -> "Kernel | None":
    from facerec.signal import kernels

    if name == "optimal":
        return kernels.TaperedRadialGaussian(kernels.optimal_kernel(frames, volume).sigma)
    fixed: dict[str, Kernel] = {
        "gaussian": kernels.RadialGaussian((2 * volume) ** 0.5),
        "choi-williams": kernels.ChoiWilliams(volume),
    }
    return fixed.get(name)
