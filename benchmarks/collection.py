"""An index against `identify`, and one of 200,000 faces.

The large index is grown from the real vectors of `lfw/probe`, `lfw/strangers` and `lfw/train`.
Each further copy of them is mirrored along a random half of their principal axes. That keeps
their mean, their spread and how alike each person's faces are, and makes the people strangers to
every other copy's. The person who is looked for gets 2,000 more faces, mixed from their own.
"""

import json
import time
from collections.abc import Iterator
from itertools import chain, count, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.harness import FACEREC, Call, Command, Comparison, Peer, data_folder
from facerec import Gallery, Index
from facerec.collection import disk, faces, file, photos
from facerec.collection.store import cohort_of
from facerec.maths.distances import unit_rows
from facerec.parallel import batched

_FACES, _OWN_FACES, _PHOTOS = 200_000, 2_000, 20_000


def comparisons() -> Iterator[Comparison]:
    lfw = data_folder() / "lfw"
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        gallery, index = scratch / "people.facerec", scratch / "photos.index"
        Gallery(gallery).enroll_many(
            {p.name: sorted(p.iterdir()) for p in (lfw / "enroll").iterdir()},
            on_skip=lambda *_: None,
        )

        def first_scan(source: Path) -> Command:
            arguments = [*FACEREC, "scan", index, source]
            return Command("first scan", arguments, prepare=lambda: index.unlink(missing_ok=True))

        for source in (lfw / "probe", data_folder() / "scenes"):
            identify = Command("identify", [*FACEREC, "identify", gallery, source, "--json"])
            yield Comparison(
                f"Scan {source.name}", first_scan(source), [Peer(identify, None, 1 / 1.3)]
            )

        def large_index() -> None:
            if not large.exists():
                Index(large).scan([lfw / "probe", lfw / "strangers", lfw / "train"])
                grow(large, Gallery(gallery), name)

        large, name = scratch / "large.index", min(Gallery(gallery).people())
        photo = min((lfw / "probe" / name).iterdir())
        cold = Command("identify one photo", [*FACEREC, "identify", gallery, photo, "--json"])
        for how in (["--gallery", gallery, "--name", name], ["--like", photo]):
            arguments = [*FACEREC, "find", large, *how, "--json"]
            yield Comparison(
                f"Find among {_FACES:,} faces, {how[0]}",
                Command("find", arguments, prepare=large_index),
                [Peer(cold, None, 1 / 3)],
                lambda rows: f"{len(rows.splitlines()):,} rows",
            )

        def ungrouped() -> None:
            large_index()
            with file.writing(large) as db:
                db.execute("DELETE FROM groups")

        arguments = [*FACEREC, "group", large, "--output", scratch / "groups", "--json"]
        yield Comparison(
            f"Group {_FACES:,} faces (target: under 2,000 MB)",
            Command("group", arguments, prepare=ungrouped),
            [],
            lambda rows: f"{json.loads(rows.splitlines()[-1])['group']:,} groups",
        )

        def grouped() -> None:
            large_index()
            Index(large).groups(limit=1)

        yield Comparison(
            f"The 50 largest unnamed groups of {_FACES:,} faces, once they are stored",
            Call(
                "Index.groups",
                lambda: Index(large).groups(Gallery(gallery), limit=50),
                prepare=grouped,
            ),
            [],
        )

        def scanned_album() -> None:
            if not album.exists():
                fill_album(album, sorted(lfw.rglob("*.jpg")))
                Index(known).scan(album)

        album, known = scratch / "album", scratch / "album.index"
        yield Comparison(
            f"Scan {_PHOTOS:,} unchanged photos again",
            Command("second scan", [*FACEREC, "scan", known, album], prepare=scanned_album),
            [Peer(first_scan(album), None, 50)],
        )


def grow(path: Path, gallery: Gallery, name: str, size: int = _FACES) -> None:
    """Fill an index up to `size` faces. The made-up photos have two faces each, and no files."""
    random, cohort = np.random.default_rng(0), cohort_of(gallery.snapshot().recognizer)
    own_ids = sorted({face.id for face in Index(path).find(gallery, name)})
    with file.writing(path) as db:
        ids, _, is_clear = faces.overview(db).T
        real, own = (faces.rows_of(db, "vectors", some) for some in (ids[is_clear == 1], own_ids))
        picture = faces.thumbnails(db, own_ids)[own_ids[0]]
        mean = real.mean(axis=0)
        axes = np.linalg.eigh(np.cov(real.T))[1].astype(np.float32)
        along = (real - mean) @ axes

        def made_up() -> Iterator[faces.NewFace]:
            vectors = random.dirichlet([0.3] * len(own), _OWN_FACES) @ own
            while True:
                vectors = unit_rows(random.permutation(vectors).astype(np.float32))
                for vector, residual in zip(vectors, cohort.residuals(vectors), strict=True):
                    packed = faces.pack(vector), faces.pack(residual)
                    yield faces.NewFace((0, 0, 99, 99), None, *packed, picture)
                vectors = mean + (along * random.choice([-1, 1], len(axes))) @ axes.T

        added = islice(made_up(), size - len(ids))
        in_photos = chain(batched(islice(added, _OWN_FACES), 1), batched(added, 2))
        for number, found in zip(count(), in_photos):
            digest = random.bytes(32)
            photos.add(db, photos.NewPhoto(digest, 0, "", None, found))
            photos.link(db, f"/made up/{number}.jpg", digest, disk.Stamp(0, "", "", True), "/")


def fill_album(album: Path, originals: list[Path]) -> None:
    """Copies of real photos, 200 to a folder. Some bytes at its end make each one new."""
    for number in range(_PHOTOS):
        copy = album / str(number // 200) / f"{number}.jpg"
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(originals[number % len(originals)].read_bytes() + b"%d" % number)
    time.sleep(disk.SETTLING_SECONDS)
