"""The Karhunen-Loève transform, time-frequency distributions, and classifiers built on them."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from facerec.signal.classify.alignment import RadialGaussianKernel, wigner_gram
    from facerec.signal.classify.chirps import chirp_task
    from facerec.signal.classify.classifier import TFDClassifier
    from facerec.signal.classify.comparison import compare
    from facerec.signal.classify.paper import reproduce
    from facerec.signal.distributions import (
        Ambiguity,
        Distribution,
        ambiguity,
        cohen,
        framed_cohen,
        wigner,
    )
    from facerec.signal.io.content import Layout
    from facerec.signal.io.reading import Dataset, read_signals
    from facerec.signal.kernels import ChoiWilliams, RadialGaussian, optimal_kernel
    from facerec.signal.klt import KLT
    from facerec.signal.recordings import Recordings, frame
    from facerec.signal.spectrograms import spectrogram

__all__ = [
    "KLT",
    "Ambiguity",
    "ChoiWilliams",
    "Dataset",
    "Distribution",
    "Layout",
    "RadialGaussian",
    "RadialGaussianKernel",
    "Recordings",
    "TFDClassifier",
    "ambiguity",
    "chirp_task",
    "cohen",
    "compare",
    "frame",
    "framed_cohen",
    "optimal_kernel",
    "read_signals",
    "reproduce",
    "spectrogram",
    "wigner",
    "wigner_gram",
]

# A name loads on first use. Modules that need no scikit-learn are asked first, for a quick start.
_MODULES = (
    "recordings",
    "kernels",
    "distributions",
    "spectrograms",
    "classify.chirps",
    "io.reading",
    "klt",
    "classify.alignment",
    "classify.classifier",
    "classify.comparison",
    "classify.paper",
)


def __getattr__(name: str) -> object:
    for module in _MODULES if name in __all__ else ():
        if found := getattr(import_module(f"{__name__}.{module}"), name, None):
            return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
