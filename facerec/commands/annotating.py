"""`--annotate`: which copy of which photo goes where."""

import os
from collections import deque
from collections.abc import Container, Iterable, Iterator, Sequence
from pathlib import Path

from facerec.commands.output import Unusable, counted, note
from facerec.commands.photos import OUTDATED, Result
from facerec.errors import InputError, OutputError
from facerec.faces import draw
from facerec.imaging.draw import save_new
from facerec.sources import Sample


class Annotator:
    """Sees the samples go into a scan, and draws each result that comes out."""

    def __init__(self, folder: Path, sources: Sequence[str], outdated: Container[str] = ()) -> None:
        self._folder = folder
        self._outdated = outdated
        roots = dict.fromkeys(Path(source) for source in sources if Path(source).is_dir())
        self._roots = {root: place for place, root in enumerate(roots)}
        self._waiting: deque[Sample] = deque()
        self._written: set[str] = set()

    def watch(self, samples: Iterable[Sample]) -> Iterator[Sample]:
        for sample in samples:
            # The folder may lie inside a source, whose walk then comes upon our own copies.
            if os.path.realpath(sample.path) not in self._written:
                self._waiting.append(sample)
                yield sample

    def watch_results(self, photos: Iterable[Result]) -> Iterator[Result]:
        """The same for results that come from an index, and so had no samples."""
        for photo in photos:
            self._waiting.append(Sample(Path(photo.path), photo.path))
            yield photo

    def draw(self, photos: Iterable[Result], unusable: Unusable) -> Iterator[Result]:
        for photo in photos:
            sample = self._waiting.popleft()
            if photo.error is None:
                try:
                    if photo.path in self._outdated:
                        raise InputError(OUTDATED)
                    picture = draw(sample.image, photo.faces)
                    self._written.add(os.path.realpath(save_new(picture, self._place(sample))))
                except (InputError, OutputError, OSError) as error:
                    unusable.report(f"the annotated copy of {photo.path}", error)
            yield photo
        if self._written:
            note(f"Saved {counted(len(self._written), 'annotated photo')} in {self._folder}.")

    def _place(self, sample: Sample) -> Path:
        """A photo from a folder keeps its sub-folders."""
        path = Path(sample.path)
        for root in sorted(self._roots.keys() & path.parents, key=self._roots.__getitem__):
            if ".." not in (below := path.relative_to(root)).parts:
                return self._folder / below
        return self._folder / path.name
