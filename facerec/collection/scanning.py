"""Bring an index up to date: recognise the files that it knows, and read the others."""

import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from facerec.collection import file, photos
from facerec.collection.disk import Stamp, Volumes
from facerec.collection.missing import fates
from facerec.collection.photos import KnownPhoto, NewPhoto
from facerec.collection.reading import PhotoReader, digested, reader_of
from facerec.collection.results import ScanReport
from facerec.collection.sources import Listing, PathLike, list_sources
from facerec.collection.store import Store
from facerec.errors import CollectionError, ErrorKind
from facerec.gallery import Skipped, state
from facerec.imaging.load import file_bytes
from facerec.parallel import map_batches
from facerec.progress import Progress, watched
from facerec.sources import ManifestLayout

# As much work as a kill can lose.
COMMIT_SECONDS = 1.0


def scan(
    store: Store,
    sources: Iterable[PathLike],
    layout: ManifestLayout,
    prune: bool,
    jobs: int | None,
    on_skip: Callable[[str, str], None] | None,
    progress: Progress | None,
) -> ScanReport:
    """See `Index.scan`."""
    report = ScanReport()

    def skip(path: str, reason: str) -> None:
        report.skipped.append(Skipped(path, reason))
        if on_skip:
            on_skip(path, reason)

    if not store.path.exists():
        file.require_folder(store.path)
    listing = list_sources(sources, layout, skip, progress)
    is_new = not store.path.exists()
    if is_new or not prune:
        for _, source, reason in listing.barren:
            skip(source, reason)
    if listing.files or not is_new:
        store.create()
        _Scan(store, report, skip, jobs, progress).run(listing, prune)
    return report


class _Entry(NamedTuple):
    path: str
    stamp: Stamp
    photo: KnownPhoto | NewPhoto


class _Scan:
    """No lock is held while files are read, and each write stands alone, so scans may overlap."""

    def __init__(
        self,
        store: Store,
        report: ScanReport,
        skip: Callable[[str, str], None],
        jobs: int | None,
        progress: Progress | None,
    ) -> None:
        self._store, self._report, self._skip = store, report, skip
        self._jobs, self._progress = jobs, progress
        with file.reading(store.path) as db:
            self._recognizer = store.recognizer(db)
            self._fingerprint = state.stored_fingerprint(db)
            self._photos, self._files = photos.known(db)
        self._reader = cache(partial(reader_of, self._recognizer.settings.detector))
        self._volumes = Volumes()
        self._matched: dict[str, bytes] = {}
        self._unread: set[str] = set()

    def run(self, listing: Listing, prune: bool) -> None:
        self._save(self._recognised(listing))
        fate = fates(self._files, listing, self._matched, prune)
        with self._writing() as db:
            photos.set_absence(db, fate.returned, 0)
            for absence, batch in enumerate(fate.absent, time.time_ns()):
                photos.set_absence(db, batch, absence)
            photos.unlink(db, fate.moved + fate.deleted)
            photos.drop_unlinked(db)
        moved = sum(self._files[path].photo.error is None for path in fate.moved)
        self._report.added -= moved
        self._report.moved, self._report.removed = moved, len(fate.deleted)
        self._report.unreachable = fate.unreachable
        if self._unread:
            self._store.require_same_networks(self._recognizer)
            self._save(self._read([path for path in listing.files if path in self._unread]))
            with self._writing() as db:
                photos.drop_unlinked(db)

    def _recognised(self, listing: Listing) -> Iterator[_Entry]:
        """The files that hold a known photo, if their records need a change."""
        by_inode = {(f.stamp, f.inode): path for path, f in self._files.items()}
        sizes, doubtful = {photo.size for photo in self._photos.values()}, []
        for path, stamp in listing.files.items():
            known, earlier = self._files.get(path), by_inode.get((stamp.text, stamp.inode), path)
            # FAT's inodes do not last, so a new one matters only if it was another known file's.
            if (
                known
                and known.stamp == stamp.text
                and (known.inode == stamp.inode or earlier == path)
            ):
                self._match(path, known.photo)
            elif not known and earlier != path and Path(earlier).name == Path(path).name:
                if self._match(path, self._files[earlier].photo):  # Its folder was moved.
                    yield _Entry(path, stamp, self._files[earlier].photo)
            elif stamp.size in sizes:
                doubtful.append(path)
            else:
                self._unread.add(path)
        digests = map_batches(digested, doubtful, self._jobs)
        checked = watched(digests, self._progress, "Comparing", "photo", len(doubtful))
        for result, path in zip(checked, doubtful, strict=True):
            if isinstance(result, str):
                self._skip(path, result)
            elif result.digest not in self._photos:
                self._unread.add(path)
            elif self._match(path, self._photos[result.digest]):
                yield _Entry(path, result.stamp, self._photos[result.digest])

    def _match(self, path: str, photo: KnownPhoto) -> bool:
        """Note that the file holds this photo. False if it is to be read again nevertheless."""
        self._matched[path] = photo.digest
        if photo.reader != self._reader(photo.error):
            self._unread.add(path)
            return False
        self._count(path, photo)
        return True

    def _read(self, paths: list[str]) -> Iterator[_Entry]:
        results = map_batches(PhotoReader(self._recognizer), paths, self._jobs, file_bytes)
        read = watched(results, self._progress, "Scanning", "photo", len(paths))
        for result, path in zip(read, paths, strict=True):
            if isinstance(result, str):
                self._skip(path, result)
            else:
                self._count(path, result[1])
                yield _Entry(path, *result)

    def _count(self, path: str, photo: KnownPhoto | NewPhoto) -> None:
        if photo.error is not None:
            self._skip(path, photo.error)
        elif path not in self._files:
            self._report.added += 1
        elif isinstance(photo, KnownPhoto) and photo.digest == self._files[path].photo.digest:
            self._report.unchanged += 1
        else:
            self._report.changed += 1

    def _save(self, entries: Iterator[_Entry]) -> None:
        waiting, due = [], time.monotonic() + COMMIT_SECONDS
        try:
            for entry in entries:
                waiting.append(entry)
                if time.monotonic() > due:
                    self._write(waiting)
                    waiting, due = [], time.monotonic() + COMMIT_SECONDS
        except KeyboardInterrupt:
            self._write(waiting)
            raise
        self._write(waiting)

    def _write(self, entries: list[_Entry]) -> None:
        with self._writing() as db:
            for path, stamp, photo in entries:
                if isinstance(photo, NewPhoto):
                    photos.add(db, photo)
                photos.link(db, path, photo.digest, stamp, self._volumes.of(path))

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with file.writing(self._store.path) as db:
            if state.stored_fingerprint(db) != self._fingerprint:
                raise CollectionError(
                    f"{self._store.path} was replaced during the scan", ErrorKind.CONFLICT
                )
            yield db
