"""Rank-1 against the size of the subspace: one decomposition per split, cut at each size."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from facerec.errors import InputError
from facerec.evaluation.nearest import NearestImage, matcher_of
from facerec.evaluation.protocols import Indices
from facerec.maths.subspace import check_selection, count_for
from facerec.recognizer import Matcher, Recognizer
from facerec.recognizer.space import rows_by_person
from facerec.types import Floats

SWEEPS = {
    "information": (0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1.0),
    "components": (1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 70, 100, 150, 200, 300, 500, 1000),
}


@dataclass(frozen=True)
class Sweep:
    """`over` is "information" (Eigenfaces' share of the variance) or "components" (axes kept)."""

    over: str
    values: Sequence[float] | None = None

    def __post_init__(self) -> None:
        if self.over not in SWEEPS:
            raise InputError(f"a sweep is over {' or '.join(SWEEPS)}, not {self.over!r}")
        for value in self.points:
            check_selection(*((value, None) if self.over == "information" else (None, value)))

    @property
    def points(self) -> list[float]:
        """The values to measure at, ascending."""
        values = sorted(set(SWEEPS[self.over] if self.values is None else self.values))
        return [
            int(v) if self.over == "components" and float(v).is_integer() else v for v in values
        ]


@dataclass(frozen=True, eq=False)
class SweepPoint:
    """How many axes one split kept at one value, and which of its probes it then got right."""

    axes: int
    hits: NDArray[np.bool_]


def swept(
    sweep: Sweep,
    recognizer: Recognizer,
    matcher: Matcher | NearestImage,
    gallery: Floats,
    owners: Indices,
    probes: Floats,
) -> Iterator[tuple[float, int, Indices]]:
    """Yield each value that this split can reach, its number of axes, and each probe's answer."""
    space, settings = matcher.space, recognizer.settings
    if settings.method == "eigenfaces":
        whole = replace(recognizer, settings=replace(settings, information=1))
        space = whole.fit(gallery, owners)
    elif sweep.over == "information":
        return
    by_person = rows_by_person(owners)

    for value in sweep.points:
        if space.subspace is not None:
            spectrum = space.subspace.eigenvalues.astype(np.float64)
            axes = count_for(spectrum, value) if sweep.over == "information" else int(value)
            if axes <= len(spectrum):
                smaller = replace(matcher, space=space.truncated(axes))
                if isinstance(smaller, Matcher):
                    templates = np.concatenate(smaller.space.templates_of(gallery, by_person))
                    # The best template tells the answer, which spares pooling each person's.
                    rows = np.arange(len(templates))
                    each = Matcher(smaller.space, templates, rows, np.ones_like(rows))
                    yield value, axes, smaller.owners[each.scores(probes).argmax(axis=1)]
                else:
                    yield value, axes, smaller.scores(probes).argmax(axis=1)
        elif recognizer.general and recognizer.general.axes and value <= gallery.shape[1]:
            # A general model's vectors are coordinates on its axes already, the best first.
            axes = int(value)
            smaller = matcher_of(recognizer, gallery[:, :axes], owners)
            yield value, axes, smaller.scores(probes[:, :axes]).argmax(axis=1)
