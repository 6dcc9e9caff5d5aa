"""`facerec identify`."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from facerec.blas import single_threaded_blas
from facerec.commands import options
from facerec.commands.inputs import existing_gallery, gallery_path, samples_of, sources
from facerec.commands.output import Format, Unusable, progress, warn
from facerec.commands.photos import annotate_option, tallied, top_option, write_identified
from facerec.gallery import IdentifiedPhoto
from facerec.imaging.networks.runtime import preload_bundled
from facerec.sources.folder import has_photo_suffix

if TYPE_CHECKING:
    from facerec.collection import Index

_VIDEO = re.compile(
    r"camera:\d+|.*\.(?i:mp4|m4v|mov|3gp|avi|mkv|webm|mpe?g|ts|m2?ts|flv|wmv|ogv)", re.DOTALL
)


@click.command()
@gallery_path
@sources
@top_option
@options.far_or_threshold
@annotate_option("Save a copy of each photo or video here, with boxes and names.")
@click.option("--xmp", is_flag=True, help="Write the names into sidecars, for photo programs.")
@click.option("--short-sidecars", is_flag=True, help="With --xmp: photo.xmp, not photo.jpg.xmp.")
@options.models
@options.jobs
@options.scheduler
@options.output_format
def identify(
    path: Path,
    sources: tuple[str, ...],
    top: int,
    far: float | None,
    threshold: float | None,
    folder: Path | None,
    xmp: bool,
    short_sidecars: bool,
    models: Path | None,
    jobs: int | None,
    form: Format,
) -> None:
    """Name every face in photos or video, or leave it unknown.

    A SOURCE is an image, a folder of images, a CSV manifest, an index, a video file, or camera:0
    for the first camera. A face gets the name of its best candidate in GALLERY if its score reaches
    the threshold, which is set for the gallery so that few strangers do. In video, a face is
    followed and gets one row, with the seconds at which it comes and goes.

    \b
    facerec identify team.facerec party.jpg --annotate named/
    facerec identify team.facerec photos/ --far 0.1% --json
    facerec identify team.facerec clip.mp4
    """
    if short_sidecars and not xmp:
        raise click.UsageError("--short-sidecars goes with --xmp")
    if xmp:
        from facerec.commands.tags import Tagger, without_sidecars  # It loads an XML parser.

        sources = without_sidecars(sources)
    gallery = existing_gallery(path, models)
    preload_bundled()
    # Held throughout, the limit has to search for the libraries only once.
    click.get_current_context().with_resource(single_threaded_blas)
    snapshot = gallery.snapshot()
    if not snapshot.names:
        warn(f"nobody is enrolled in {path}")
    with Unusable() as unusable:
        videos = [s for s in sources if _VIDEO.fullmatch(s) and not Path(s).is_dir()]
        indexes = _indexes_among([s for s in sources if s not in videos], models)
        samples = samples_of((s for s in sources if s not in videos and s not in indexes), unusable)
        rule: dict[str, Any] = {"top": top, "far": far, "threshold": threshold}
        photos: Iterator[IdentifiedPhoto]
        indexed: Iterator[IdentifiedPhoto] = chain(
            *(index.identify(snapshot, **rule) for index in indexes.values())
        )
        uses_boxes = xmp or folder is not None
        outdated = {photo for each in indexes.values() if uses_boxes for photo in each.outdated()}
        if xmp:
            tagger = Tagger(short_sidecars, outdated, unusable)
            samples = tagger.watch(samples)
        annotator = None
        if folder is not None:
            from facerec.commands.annotating import Annotator  # It loads fonts and drawing.

            annotator = Annotator(folder, sources, outdated)
            samples, indexed = annotator.watch(samples), annotator.watch_results(indexed)
        photos = chain(snapshot.identify_many(samples, jobs=jobs, **rule), indexed)
        if annotator is not None:
            photos = annotator.draw(photos, unusable)
        photos = progress(tagger.write(photos) if xmp else photos, "Identifying")
        if videos:
            from facerec.commands.video import appearances

            photos = chain(photos, *(appearances(snapshot, v, folder, **rule) for v in videos))
        with tallied(photos, unusable) as photos:
            rows = (row for photo in photos for row in photo.rows(timed=bool(videos)))
            write_identified(rows, form, min(top, len(snapshot.names)), timed=bool(videos))


def _indexes_among(sources: list[str], models: Path | None) -> dict[str, "Index"]:
    others = [source for source in sources if not has_photo_suffix(source)]
    if not others:
        return {}
    from facerec.collection import Index  # Photos alone need none of it.
    from facerec.collection.file import is_index

    return {source: Index(source, models=models) for source in others if is_index(Path(source))}
