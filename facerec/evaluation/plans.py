"""Apply a protocol to the images that turned out usable, and report what it had to leave out."""

from collections.abc import Sequence

import numpy as np

from facerec.errors import InputError
from facerec.evaluation.corpus import Corpus
from facerec.evaluation.notices import Notices
from facerec.evaluation.protocols import Indices, Resampling, Split
from facerec.evaluation.verification import Pairs
from facerec.sources.pairs import Pair


def check_enough(protocol: Resampling, counts: Sequence[int]) -> None:
    """Refuse a protocol for which people with these numbers of images are too few."""
    enough = sum(count >= protocol.images_needed for count in counts)
    if enough < 2:
        raise InputError(
            f"this protocol ({protocol}) needs 2 people with {protocol.images_needed} or more "
            f"distinct images each; {enough} of {len(counts)} have that many, and the most that "
            f"anybody has is {max(counts)}"
        )


def resampled_splits(
    protocol: Resampling, corpus: Corpus, whole: Split, seed: int, notices: Notices
) -> list[Split]:
    """Split `whole.enrolled`. Of identical images only the first takes part, on one side."""
    kept = _without_copies(corpus, np.concatenate([whole.enrolled, whole.strangers]), notices)
    by_person: dict[str, list[int]] = {corpus.name_of(image): [] for image in whole.enrolled}
    for image in np.intersect1d(whole.enrolled, kept).tolist():
        by_person[corpus.name_of(image)].append(image)
    check_enough(protocol, [len(images) for images in by_person.values()])
    notices.add(
        "too_few_images",
        f"people left out, as the protocol needs {protocol.images_needed} images of each",
        [
            {"name": name, "images": len(images)}
            for name, images in by_person.items()
            if len(images) < protocol.images_needed
        ],
        "{name} has {images}",
    )
    groups = [np.array(own) for own in by_person.values() if len(own) >= protocol.images_needed]
    strangers = np.intersect1d(whole.strangers, kept)
    return list(protocol.splits(groups, strangers, np.random.default_rng(seed)))


def fixed_split(corpus: Corpus, whole: Split, notices: Notices) -> Split:
    """Enrol each image once, as a gallery does. The user chose the probes, so they all stay."""
    enrolled = _without_copies(corpus, whole.enrolled, notices)
    probes, strangers = (part[corpus.readable[part]] for part in (whole.probes, whole.strangers))
    if not len(probes):
        raise InputError("none of the probes of enrolled people could be read")
    asked = np.concatenate([probes, strangers])
    notices.add_copies(
        "probes identical to an enrolled image, which make the result meaningless for them",
        corpus,
        asked[np.isin(corpus.originals[asked], enrolled)],
    )
    repeated = asked[(corpus.originals[asked] != asked) & np.isin(corpus.originals[asked], asked)]
    notices.add_copies(
        "probes identical to an earlier probe, and so counted twice", corpus, repeated
    )
    known = corpus.labels[enrolled[corpus.clear[enrolled]]]
    notices.add_people(
        "not_enrolled",
        "people of whom no face could be enrolled, so that their probes are errors",
        map(corpus.name_of, probes[~np.isin(corpus.labels[probes], known)]),
    )
    return Split(enrolled, probes, strangers)


def usable_pairs(listed: Sequence[Pair], corpus: Corpus, seed: int, notices: Notices) -> Pairs:
    pairs = Pairs.of([p for p in listed if corpus.readable[p.first] and corpus.readable[p.second]])
    notices.add_copies(
        "images identical to an earlier one; none is fitted on while its copy is judged",
        corpus,
        np.flatnonzero(corpus.originals != np.arange(len(corpus.samples))),
    )
    if len(np.unique(pairs.folds)) > 1:
        return pairs
    notices.warnings.append("the list of pairs has no folds, so it was dealt into folds at random")
    return pairs.dealt(np.random.default_rng(seed))


def _without_copies(corpus: Corpus, images: Indices, notices: Notices) -> Indices:
    images = images[corpus.readable[images]]
    is_copy = corpus.originals[images] != images
    notices.add_copies("images identical to an earlier one, left out", corpus, images[is_copy])
    return np.extract(~is_copy, images)
