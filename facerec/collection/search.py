"""Name the faces of an index, exactly as a gallery names them in their photos."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from facerec.blas import single_threaded_blas
from facerec.collection import faces, file, photos
from facerec.collection.results import FoundFace, IndexedFace
from facerec.files.folders import natural_key
from facerec.gallery import IdentifiedFace, IdentifiedPhoto, Snapshot
from facerec.maths.distances import unit_rows
from facerec.parallel import batched
from facerec.recognizer import DEFAULT_FAR

_AT_ONCE = 512
# Far more than rounding can move a score, so that the sweep loses no face that would be named.
_MARGIN = 1e-3


@dataclass(frozen=True)
class Search:
    """A gallery and a rule for naming faces. `has_residuals` if the index's suit that gallery."""

    gallery: Snapshot
    has_residuals: bool
    top: int = 1
    far: float | None = None
    threshold: float | None = None

    def judge(
        self, db: sqlite3.Connection, ids: Iterable[int]
    ) -> Iterator[tuple[IndexedFace, IdentifiedFace]]:
        """Each of these faces that still exists, with what the gallery makes of it."""
        for some in batched(ids, _AT_ONCE):
            found = faces.by_id(db, some)
            residuals = faces.rows_of(db, "residuals", list(found)) if self.has_residuals else None
            with single_threaded_blas:
                identified = self.gallery.judge(
                    [(face.box, face.reason) for face in found.values()],
                    faces.rows_of(db, "vectors", list(found)),
                    self.top,
                    self.far,
                    self.threshold,
                    residuals,
                )
            yield from zip(found.values(), identified, strict=True)

    def find(self, db: sqlite3.Connection, person: int) -> list[FoundFace]:
        """The faces that get this person's name, best first."""
        with single_threaded_blas:
            likely = list(self._sweep(db, person))
        found = [
            FoundFace(**vars(identified), path=path, id=face.id)
            for face, identified in self.judge(db, likely)
            if identified.name == self.gallery.names[person]
            for path in face.paths
        ]
        return sorted(found, key=lambda face: -face.score)

    def _sweep(self, db: sqlite3.Connection, person: int) -> Iterator[int]:
        """Pass over the many faces that cannot get the name, at one product each if possible."""
        matcher = self.gallery.matcher
        assert matcher is not None
        if self.threshold is None and self.has_residuals:
            direction, bar = matcher.least_bar(person, self.far or DEFAULT_FAR)
            for ids, rows in faces.blocks(db, "residuals"):
                products = rows @ direction
                yield from ids[products >= (bar - _MARGIN) * np.sqrt(np.vecdot(rows, rows))]
            return
        own = unit_rows(matcher.templates[matcher.owners == person])
        least = -1 if self.threshold is None else self.threshold
        for ids, rows in faces.blocks(db, "vectors"):
            # Only the faces that reach the threshold are compared with everybody else.
            reach = (matcher.space.project(rows) @ own.T).max(axis=1) >= least - _MARGIN
            if reach.any():
                scores = matcher.scores(rows[reach])
                yield from ids[reach][scores[:, person] >= scores.max(axis=1) - _MARGIN]

    def identify(self, path: Path) -> Iterator[IdentifiedPhoto]:
        """Every file, in a folder's order. No lock is held while the caller has the turn."""
        with file.reading(path) as db:
            listing = photos.listing(db)
        listing.sort(key=lambda entry: [natural_key(part) for part in Path(entry[0]).parts])
        for entries in batched(listing, _AT_ONCE):
            in_photo = defaultdict(list)
            with file.reading(path) as db:
                photo_of = dict(faces.of_photos(db, (photo for _, photo, _ in entries)))
                for face, identified in self.judge(db, photo_of):
                    in_photo[photo_of[face.id]].append(identified)
            for name, photo, error in entries:
                yield IdentifiedPhoto(name, list(in_photo[photo]), error)
