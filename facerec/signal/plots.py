"""Pictures of distributions, kernels and the KLT. Each function returns a matplotlib figure."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from facerec.signal.distributions import Ambiguity, Distribution
from facerec.signal.kernels import Cells
from facerec.types import Array

if TYPE_CHECKING:
    from facerec.signal.classify.alignment import RadialGaussianKernel
    from facerec.signal.classify.comparison import Score
    from facerec.signal.klt import KLT, Basis

_DECIBELS = 40
_MOST_PIXELS = 1024
_BASIS_VECTORS = 6
_MOST_COUNTED = 20
_MOST_TICKS = 40


def plot_plane(
    plane: Distribution | Ambiguity, title: str = "", *, hertz: bool = False, decibels: bool = False
) -> Figure:
    """One signal's distribution, or its ambiguity function's modulus.

    Parameters
    ----------
    plane : a result with 2-D `values`
    title : plain text above the picture
    hertz : label the axes in seconds and hertz, since a sample rate was given
    decibels : show the top 40 dB, as speech needs
    """
    time, frequency = ("s", "Hz") if hertz else ("samples", "cycles/sample")
    if isinstance(plane, Ambiguity):
        values, across, up = np.abs(plane.values), plane.dopplers, plane.lags
        labels = f"Doppler ({frequency})", f"Lag ({time})"
    else:
        values, across, up = plane.values, plane.times, plane.frequencies
        labels = f"Time ({time})", f"Frequency ({frequency})"
    for axis in (0, 1):
        # matplotlib takes several copies of an image; a screen shows no more than this anyway.
        starts = np.arange(0, values.shape[axis], -(-values.shape[axis] // _MOST_PIXELS))
        values = np.maximum.reduceat(values, starts, axis=axis)
    peak = float(np.abs(values).max()) or 1.0
    if decibels:
        values = 10 * np.log10(np.maximum(values / peak, 10 ** (-_DECIBELS / 10)))
        colours, low, high = "magma", -float(_DECIBELS), 0.0
    elif isinstance(plane, Ambiguity):
        colours, low, high = "magma", 0.0, peak
    else:
        colours, low, high = "RdBu_r", -peak, peak
    figure = Figure(figsize=(7, 4.2), layout="constrained")
    ax = figure.subplots()
    extent = (*_edges(across), *_edges(up))
    image = ax.imshow(values, colours, aspect="auto", origin="lower", extent=extent)
    image.set_clim(low, high)
    figure.colorbar(image, label="dB" if decibels else None)
    ax.set(xlabel=labels[0], ylabel=labels[1])
    ax.set_title(title, parse_math=False)
    return figure


def plot_tuning(kernel: "RadialGaussianKernel", alignments: Array, title: str = "") -> Figure:
    """Φ with its contour r = σ(θ) before and after the ascent, and the alignment by step.

    Parameters
    ----------
    kernel : a fitted `RadialGaussianKernel`
    alignments : (steps + 1,), from its `alignment_history`
    title : plain text above the picture
    """
    figure = Figure(figsize=(10, 3.5), layout="constrained")
    before, after, history = figure.subplots(1, 3)
    reach = 1.5 * kernel.sigma_.max()
    _draw_kernel(before, kernel.sigma_history_[0], reach, "Φ and σ(θ) before")
    _draw_kernel(after, kernel.sigma_, reach, "Φ and σ(θ) after")
    history.plot(alignments)
    history.set(xlabel="Iteration", title="Alignment")
    history.grid(alpha=0.3)
    figure.suptitle(title, parse_math=False)
    return figure


def plot_klt(klt: "KLT", title: str = "") -> Figure:
    """The spectrum and the energy compaction beside the DCT's, and the first basis vectors.

    Parameters
    ----------
    klt : a fitted `KLT`
    title : plain text above the picture
    """
    figure = Figure(figsize=(11, 3.6), layout="constrained")
    spectrum, compaction, basis = figure.subplots(1, 3)
    ranks = np.arange(len(klt.mean_)) + 1
    styles: dict[Basis, str] = {"klt": "-", "dct": "--"}
    for name, style in styles.items():
        variances = klt.variances(name)
        spectrum.plot(ranks[variances > 0], variances[variances > 0], style, label=name.upper())
        compaction.plot(ranks, klt.energy_compaction(name), style, label=name.upper())
    if klt.variances().any():
        spectrum.set_yscale("log")
    spectrum.set(xlabel="Coefficient", title="Variance")
    compaction.set(xlabel="Coefficients kept", title="Share of the variance", xscale="log")
    compaction.yaxis.set_major_formatter(PercentFormatter(1))
    spectrum.legend()
    vectors = klt.components_[:_BASIS_VECTORS]
    for index, vector in enumerate(vectors):
        basis.plot(0.45 * vector.real / np.abs(vector).max() - index, color="C0", linewidth=1)
    basis.set_yticks(-np.arange(len(vectors)), [str(n + 1) for n in range(len(vectors))])
    part = " (real part)" if vectors.dtype.kind == "c" else ""
    basis.set(xlabel="Sample", title=f"Basis{part}")
    figure.suptitle(title, parse_math=False)
    return figure


def plot_confusion(score: "Score", title: str = "") -> Figure:
    """A confusion matrix, shaded by the share of each true class, with counts if they fit.

    Parameters
    ----------
    score : one of `compare`'s results
    title : plain text above the picture
    """
    counts = score.confusion
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    figure = Figure(figsize=(7, 6), layout="constrained")
    ax = figure.subplots()
    image = ax.imshow(shares, "Blues", vmin=0, vmax=1)
    figure.colorbar(image, format=PercentFormatter(1), label="Share of the true class")
    for row, column in np.argwhere(counts) if len(counts) <= _MOST_COUNTED else ():
        colour = "white" if shares[row, column] > 0.5 else "black"
        ax.text(column, row, str(counts[row, column]), ha="center", va="center", color=colour)
    ticks = np.arange(0, len(counts), -(-len(counts) // _MOST_TICKS))
    names = [str(label)[:20] for label in score.classes[ticks]]
    ax.set_xticks(ticks, names, parse_math=False, rotation=90 * (max(map(len, names)) > 1))
    ax.set_yticks(ticks, names, parse_math=False)
    ax.set(xlabel="Answer", ylabel="True class")
    ax.set_title(title, parse_math=False)
    return figure


def _draw_kernel(ax: Axes, sigma: Array, reach: float, title: str) -> None:
    axis = np.linspace(-reach, reach, 201)
    phi = Cells.at(axis[:, None], axis, 4 * np.pi, len(sigma)).kernel(sigma)
    ax.imshow(phi, "Blues", vmin=0, vmax=1, origin="lower", extent=(-reach, reach, -reach, reach))
    contour = np.concatenate([sigma, sigma, sigma[:1]])
    angles = np.linspace(0, 2 * np.pi, len(contour))
    ax.plot(contour * np.cos(angles), contour * np.sin(angles), color="C1", linewidth=1.2)
    ax.set(xlabel="Doppler (r cos θ)", ylabel="Lag (r sin θ)", title=title)


def _edges(centres: Array) -> tuple[float, float]:
    half = (centres[1] - centres[0]) / 2 if len(centres) > 1 else 0.5
    return float(centres[0] - half), float(centres[-1] + half)
