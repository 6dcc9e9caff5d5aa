"""The workers' part of a scan: from files to what an index stores of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

import numpy as np

from facerec import __version__
from facerec.blas import single_threaded_blas
from facerec.collection import faces
from facerec.collection.disk import Stamp, digest_of
from facerec.collection.faces import NewFace
from facerec.collection.photos import NewPhoto
from facerec.collection.store import cohort_of
from facerec.errors import ErrorKind
from facerec.imaging.networks.weights import BundledWeights
from facerec.imaging.thumbnails import thumbnail
from facerec.recognizer import DEFAULT_DETECTOR, Recognizer
from facerec.recognizer.scan import ScannedPhoto, Scanner
from facerec.sources import Sample


class Digested(NamedTuple):
    stamp: Stamp
    digest: bytes


def digested(paths: list[str]) -> list[Digested | str]:
    """Each file's stamp and digest, or the reason why it cannot be read just now."""
    results: list[Digested | str] = []
    for path in paths:
        try:
            results.append(Digested(Stamp.of(path), digest_of(path)))
        except OSError as error:
            results.append(reason_of(error))
    return results


def reason_of(error: OSError) -> str:
    return (error.strerror or str(error)).lower()


def reader_of(detector: str, error: str | None) -> str:
    """What must stay the same for a photo not to be read again.

    A new detector finds other faces, and any new release may open what this one cannot.
    """
    if error is not None:
        return __version__
    if detector != DEFAULT_DETECTOR:
        return detector
    return "".join(BundledWeights(name).sha256[:8] for name in ("proposer", "refiner"))


@dataclass(frozen=True)
class PhotoReader:
    """Gives for each file its stamp and photo, or the reason why it is to be tried again."""

    recognizer: Recognizer

    def __call__(self, paths: list[str]) -> list[tuple[Stamp, NewPhoto] | str]:
        files = digested(paths)
        samples = [
            Sample(Path(p), p) for p, f in zip(paths, files, strict=True) if not isinstance(f, str)
        ]
        scanned = Scanner(self.recognizer).scan_batch(samples)
        described = zip(scanned, self._faces(scanned), strict=True)
        return [f if isinstance(f, str) else self._photo(f, *next(described)) for f in files]

    def _faces(self, photos: list[ScannedPhoto]) -> list[list[NewFace]]:
        cohort, vectors = cohort_of(self.recognizer), [v for p in photos for v in p.vectors]
        residuals: Iterator[bytes | None] = repeat(None)
        if cohort is not None:
            with single_threaded_blas:
                residuals = map(faces.pack, cohort.residuals(np.array(vectors)))
        return [
            [
                NewFace(face.box, face.flaw, faces.pack(row), next(residuals), thumbnail(face.crop))
                for face, row in zip(photo.faces, photo.vectors, strict=True)
            ]
            for photo in photos
        ]

    def _photo(
        self, file: Digested, photo: ScannedPhoto, found: list[NewFace]
    ) -> tuple[Stamp, NewPhoto] | str:
        try:
            if Stamp.of(photo.path).text != file.stamp.text:
                return "it changed while it was being read"
        except OSError as error:
            return reason_of(error)
        # Memory that ran out may be there the next time.
        if photo.problem is not None and photo.problem.kind is ErrorKind.TOO_LARGE:
            return str(photo.problem)
        reader = reader_of(self.recognizer.settings.detector, photo.error)
        return file.stamp, NewPhoto(file.digest, file.stamp.size, reader, photo.error, found)
