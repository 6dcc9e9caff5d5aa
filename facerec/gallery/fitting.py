"""Keep the fitted space and the templates in step with the faces."""

import sqlite3
from collections.abc import Collection
from functools import partial

import numpy as np

from facerec.gallery import faces, people, state
from facerec.parallel import map_batches
from facerec.progress import Progress, watched
from facerec.recognizer import CALIBRATION_PEOPLE, Recognizer


def update(db: sqlite3.Connection, recognizer: Recognizer, changed: Collection[int]) -> None:
    """Refit whatever depends on the people whose faces `changed`, or who were removed."""
    learns = recognizer.learns_from_gallery
    basis = people.ids(db) if learns else people.ids(db, CALIBRATION_PEOPLE)
    if not basis:
        state.save_space(db, None)
        return
    if learns or len(basis) < CALIBRATION_PEOPLE or min(changed) <= basis[-1]:
        groups = [faces.of_person(db, person) for person in basis]
        space = recognizer.fit(
            faces.stacked([face for group in groups for face in group]),
            np.repeat(np.arange(len(groups)), [len(group) for group in groups]),
        )
        state.save_space(db, space)
    else:
        space = state.load_space(db)
    for person in basis if learns else sorted(changed):
        if own := faces.of_person(db, person):
            people.set_templates(db, person, len(own), space.templates(faces.stacked(own)))


def refit(
    db: sqlite3.Connection, recognizer: Recognizer, jobs: int | None, progress: Progress | None
) -> None:
    """Describe every stored crop with another recogniser, and fit all again."""
    # The vectors wait aside, so that readers are shut out only while they are copied in.
    db.execute("CREATE TEMP TABLE described (face, vector)")
    total = faces.count(db)
    described = map_batches(partial(_describe, recognizer), faces.crops(db), jobs)
    rows = watched(described, progress, "Describing", "face", total)
    db.executemany("INSERT INTO described VALUES (?, ?)", rows)
    for face, vector in db.execute("SELECT face, vector FROM described"):
        faces.set_vector(db, face, vector)
    state.save_recognizer(db, recognizer)
    update(db, recognizer, people.ids(db))


def _describe(recognizer: Recognizer, crops: list[tuple[int, bytes]]) -> list[tuple[int, bytes]]:
    vectors = recognizer.embed([faces.unpack_crop(png) for _, png in crops]).astype(people.FLOAT)
    return [(face, vector.tobytes()) for (face, _), vector in zip(crops, vectors, strict=True)]
