"""Read an experiment's sources into one list of samples, before any image is opened."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from facerec.errors import ErrorKind, InputError
from facerec.evaluation.notices import Notices
from facerec.evaluation.plans import check_enough
from facerec.evaluation.protocols import FixedProbes, PairList, Protocol, Source, Split
from facerec.names import name_key
from facerec.sources import Sample, iter_samples, load_dataset
from facerec.sources.arrays import load_vectors
from facerec.sources.pairs import Pair, read_pairs


@dataclass(frozen=True)
class Material:
    """The data set, then the fixed probes, then the strangers. `pairs` index the data set."""

    dataset: Sequence[Sample]
    probes: Sequence[Sample] = ()
    strangers: Sequence[Sample] = ()
    pairs: Sequence[Pair] = ()

    @property
    def samples(self) -> list[Sample]:
        return [*self.dataset, *self.probes, *self.strangers]

    @property
    def parts(self) -> Split:
        """The image numbers of the three parts."""
        ends = np.cumsum([len(self.dataset), len(self.probes)])
        return Split(*np.split(np.arange(len(self.samples)), ends))

    def shuffled(self, seed: int) -> "Material":
        """The same images with the data set's names, or the pairs' answers, dealt at random."""
        # A stream of its own, or else the splits, drawn from the same seed, would echo the shuffle.
        random = np.random.default_rng([seed, 1])
        if self.pairs:
            # Within each fold: one that gained what the others lost would score below chance.
            answers, folds = np.array([(pair.same, pair.fold) for pair in self.pairs]).T
            for fold in np.unique(folds):
                answers[folds == fold] = random.permutation(answers[folds == fold])
            dealt = zip(self.pairs, answers, strict=True)
            return replace(self, pairs=[pair._replace(same=bool(same)) for pair, same in dealt])
        order = random.permutation(len(self.dataset)).tolist()
        named = zip(self.dataset, order, strict=True)
        return replace(self, dataset=[replace(s, name=self.dataset[i].name) for s, i in named])

    def check_columns(self, wanted: Sequence[str]) -> None:
        columns = {column for sample in self.probes or self.dataset for column in sample.columns}
        for column in wanted:
            if column not in columns:
                known = f"its columns are {', '.join(sorted(columns))}"
                raise InputError(
                    f"the probed data set has no column {column!r} to break the results down by; "
                    f"{known if columns else 'give a manifest that has one'}"
                )


def gather(
    dataset: Source, protocol: Protocol, strangers: "Source | None", vectors: bool, notices: Notices
) -> Material:
    """With `vectors`, each source is a file of vectors and not of images."""
    samples = _named(dataset, vectors)
    if isinstance(protocol, PairList):
        if strangers is not None:
            raise InputError("strangers belong to identification, and pairs to verification")
        return _paired(samples, protocol)

    people = Counter(map(_person, samples))
    outsiders = [] if strangers is None else _strangers(strangers, vectors)
    notices.add_people(
        "strangers_with_enrolled_names",
        "strangers who bear an enrolled person's name, and still count as strangers",
        (sample.name or "" for sample in outsiders if _person(sample) in people),
    )
    if not isinstance(protocol, FixedProbes):
        check_enough(protocol, list(people.values()))
        return Material(samples, strangers=outsiders)

    asked = _named(protocol.probes, vectors)
    probes = [sample for sample in asked if _person(sample) in people]
    unknown = [sample for sample in asked if _person(sample) not in people]
    if not probes:
        raise InputError(
            f"no probe bears the name of an enrolled person: the probes have names like "
            f"{asked[0].name!r}, and the data set like {samples[0].name!r}"
        )
    notices.add_people(
        "probed_as_strangers",
        "probed people whom the data set lacks, counted as strangers and not in the accuracy",
        (sample.name or "" for sample in unknown),
    )
    return Material(samples, probes, [*unknown, *outsiders])


def _paired(samples: Sequence[Sample], protocol: PairList) -> Material:
    """Keep only the images that the pairs name."""
    listed = protocol.pairs
    pairs = (
        read_pairs(listed, samples, protocol.encoding)
        if isinstance(listed, str | os.PathLike)
        else listed
    )
    used = sorted({image for pair in pairs for image in (pair.first, pair.second)})
    if not used or used[0] < 0 or used[-1] >= len(samples):
        raise InputError(f"there must be pairs, of image numbers from 0 to {len(samples) - 1}")
    place = {image: at for at, image in enumerate(used)}
    return Material(
        [samples[image] for image in used],
        pairs=[p._replace(first=place[p.first], second=place[p.second]) for p in pairs],
    )


def _named(source: Source, vectors: bool) -> Sequence[Sample]:
    if isinstance(source, str | os.PathLike):
        return load_vectors(source) if vectors else load_dataset(source)
    if not source or not all(sample.name for sample in source):
        raise InputError("a data set needs samples, each with its person's name")
    return source


def _strangers(source: Source, vectors: bool) -> list[Sample]:
    if not isinstance(source, str | os.PathLike):
        return list(source)
    if vectors:
        return load_vectors(source, named=False)
    if not Path(source).exists():
        raise InputError(f"{source}: no such file or folder", ErrorKind.NOT_FOUND)
    if samples := list(iter_samples(source)):
        return samples
    raise InputError(f"{source} holds no images")


def _person(sample: Sample) -> str:
    return name_key(sample.name or "")
