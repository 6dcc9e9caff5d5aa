"""How often small and large galleries name the right person, and how often a stranger.

    python -m benchmarks.open_set [FEATURES]

Galleries are drawn at random, so each photo is described once and matched as a gallery would.
"""

import sys
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from benchmarks.harness import data_folder
from facerec.errors import NoSubjectError
from facerec.imaging.load import open_photo
from facerec.parallel import map_tasks
from facerec.recognizer import DEFAULT_FEATURES, Recognizer, Settings
from facerec.sources import Sample, iter_samples

_DRAWS = 200


@dataclass(frozen=True)
class Faces:
    """A row for each photo. One without a face has a vector of zeros, and counts as an error."""

    vectors: NDArray[np.float32]
    names: NDArray[np.str_]

    @classmethod
    def of(cls, recognizer: Recognizer, samples: Sequence[Sample]) -> "Faces":
        def vector(sample: Sample) -> NDArray[np.float32] | None:
            try:
                return recognizer.embed([recognizer.subject(open_photo(sample.image)).crop])[0]
            except NoSubjectError:
                return None

        rows = list(map_tasks(vector, samples))
        blank = 0 * next(row for row in rows if row is not None)
        vectors = np.stack([blank if row is None else row for row in rows])
        return cls(vectors, np.array([sample.name or "" for sample in samples]))

    def __getitem__(self, rows: NDArray[np.generic]) -> "Faces":
        return Faces(self.vectors[rows], self.names[rows])


def shares(recognizer: Recognizer, enrolled: Faces, probes: Faces, strangers: Faces) -> list[float]:
    """Ranked first, rightly named, and strangers named."""
    enrolled = enrolled[enrolled.vectors.any(axis=1)]
    if not enrolled.names.size:
        return [0, 0, 0]
    names, people = np.unique(enrolled.names, return_inverse=True)
    matcher = recognizer.match(enrolled.vectors, people)
    decisions = matcher.decide(probes.vectors)
    first = (names[[d.candidates[0][0] for d in decisions]] == probes.names) & probes.vectors.any(1)
    named = [decision.person is not None for decision in decisions]
    intruders = [decision.person is not None for decision in matcher.decide(strangers.vectors)]
    return [first.mean(), (first & named).mean(), float(np.mean(intruders))]


def show(title: str, draws: list[list[float]]) -> None:
    first, named, strangers = np.mean(draws, axis=0)
    print(f"{title:<28}{first:>12.1%}{named:>15.1%}{strangers:>17.1%}", flush=True)


def main(features: str = DEFAULT_FEATURES) -> None:
    random, settings = np.random.default_rng(0), Settings(features=features)
    print(f"{'people x photos':<28}ranked first  rightly named  strangers named")

    lfw = [list(iter_samples(data_folder() / "lfw" / s)) for s in ("enroll", "probe", "strangers")]
    recognizer = Recognizer.create(settings, [sample.image for sample in lfw[0]])
    enroll, probe, strangers = (Faces.of(recognizer, samples) for samples in lfw)
    everyone = np.unique(enroll.names)
    for photos in (5, 1):
        for count in (len(everyone), 5, 2, 1):
            draws = []
            for _ in range(1 if count == len(everyone) else _DRAWS):
                chosen = random.choice(everyone, count, replace=False)
                rows = np.concatenate([np.flatnonzero(enroll.names == n)[:photos] for n in chosen])
                probes = probe[np.isin(probe.names, chosen)]
                draws.append(shares(recognizer, enroll[rows], probes, strangers))
            show(f"LFW {count} x {photos}", draws)

    samples = list(iter_samples(data_folder() / "orl"))
    recognizer = Recognizer.create(settings, [sample.image for sample in samples])
    orl = Faces.of(recognizer, samples)
    for count, photos in (20, 5), (5, 3), (2, 3), (1, 3), (1, 1):
        draws = []
        for _ in range(_DRAWS):
            chosen = random.choice(np.unique(orl.names), count, replace=False)
            own = np.stack([random.permutation(np.flatnonzero(orl.names == n)) for n in chosen])
            sides = own[:, :photos].ravel(), own[:, photos:].ravel(), ~np.isin(orl.names, chosen)
            draws.append(shares(recognizer, *(orl[side] for side in sides)))
        show(f"ORL {count} x {photos}", draws)


if __name__ == "__main__":
    main(*sys.argv[1:])
