"""Large galleries against small ones. Past the real faces, they are filled with random vectors."""

import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.harness import FACEREC, Call, Command, Comparison, Peer, data_folder
from facerec import Gallery
from facerec.gallery import faces, file, fitting, people
from facerec.maths.distances import unit_rows

_REAL_PEOPLE = 15


def comparisons() -> Iterator[Comparison]:
    known = sorted((data_folder() / "lfw" / "enroll").iterdir())
    photo = next((data_folder() / "lfw" / "probe" / known[0].name).glob("*_0006.jpg"))
    with TemporaryDirectory() as scratch:

        def gallery(total: int, each: int) -> Path:
            path = Path(scratch) / f"{total}x{each}.facerec"
            if not path.exists():
                real = {p.name: sorted(p.iterdir())[:each] for p in known[:_REAL_PEOPLE]}
                Gallery(path).enroll_many(real)
                fill(path, total - len(real), each)
            return path

        def identify(total: int, each: int) -> Command:
            arguments = [*FACEREC, "identify", gallery(total, each), photo, "--json"]
            return Command(f"{total:,} people x {each}", arguments)

        for each in (5, 1):
            yield Comparison(
                f"Cold start with 100,000 faces enrolled, {each} a person",
                identify(100_000 // each, each),
                [Peer(identify(100 // each, each), _same_leader, target=1 / 3)],
            )

        newcomer, copy = sorted(known[-1].iterdir()), Path(scratch) / "copy.facerec"

        def adding(total: int, whole_process: bool) -> Command | Call:
            name, original = f"to {total:,} people", gallery(total, 5)

            def prepare() -> None:
                shutil.copyfile(original, copy)
                os.sync()

            if whole_process:
                arguments = [*FACEREC, "enroll", copy, *newcomer, "--name", "newcomer"]
                return Command(name, arguments, prepare=prepare)
            return Call(name, lambda: Gallery(copy).enroll("newcomer", newcomer), prepare=prepare)

        for how, whole_process in ("whole process", True), ("in a running program", False):
            peer = Peer(adding(_REAL_PEOPLE, whole_process), None, target=1 / 3)
            yield Comparison(f"Add one person, {how}", adding(1500, whole_process), [peer])


def fill(path: Path, count: int, each: int) -> None:
    """Add people with random vectors. Their crops are tiny, since identifying reads none."""
    recognizer, random = Gallery(path).snapshot().recognizer, np.random.default_rng(0)
    length = len(recognizer.general.population.cohort.centre)
    with file.writing(path) as db:
        added = [people.add(db, f"filler {number}").id for number in range(count)]
        for person in added:
            for vector in unit_rows(random.normal(size=(each, length)).astype(np.float32)):
                crop = random.integers(0, 256, (4, 4), dtype=np.uint8)
                faces.add(db, person, faces.pack("", (0, 0, 4, 4), random.bytes(32), crop, vector))
        if added:
            fitting.update(db, recognizer, added)


def _same_leader(ours: str, theirs: str) -> bool:
    first, second = (json.loads(text.splitlines()[0])["candidates"][0] for text in (ours, theirs))
    return bool(first["name"] == second["name"])
