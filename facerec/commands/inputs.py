"""The GALLERY and SOURCE arguments."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import click

from facerec.commands.output import Unusable
from facerec.errors import GalleryError, InputError
from facerec.gallery import Gallery
from facerec.sources import Sample, iter_samples

gallery_path = click.argument("path", metavar="GALLERY", type=Path)
sources = click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)


def existing_gallery(path: Path, models: Path | None = None, jobs: int | None = None) -> Gallery:
    if not path.exists():
        raise GalleryError(f"there is no gallery at {path}")
    return Gallery(path, models=models, jobs=jobs)


def samples_of(sources: Iterable[str], unusable: Unusable) -> Iterator[Sample]:
    """The samples of each source in turn. One that is missing or empty does not stop the rest."""
    for source in sources:
        try:
            samples = iter_samples(source)
            first = next(samples, None)
            if first is None:
                unusable.report(source, "it holds no images")
            else:
                yield first
                yield from samples
        except InputError as error:
            unusable.report(source, error)
