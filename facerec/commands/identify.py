"""`facerec identify`."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import click

from facerec.commands import NOTHING_DONE, options
from facerec.commands.inputs import existing_gallery, gallery_path, samples_of, sources
from facerec.commands.output import Format, Unusable, progress, warn, write_rows
from facerec.gallery import IdentifiedPhoto
from facerec.gallery.results import TIME_FIELDS, VERDICT_FIELDS
from facerec.rows import Row

_BOX = ["x", "y", "width", "height"]
_VIDEO = re.compile(
    r"camera:\d+|.*\.(?i:mp4|m4v|mov|3gp|avi|mkv|webm|mpe?g|ts|m2?ts|flv|wmv|ogv)", re.DOTALL
)


@click.command()
@gallery_path
@sources
@click.option(
    "--top",
    type=click.IntRange(min=1),
    default=3,
    show_default=True,
    metavar="K",
    help="How many candidates to show for each face.",
)
@options.far_or_threshold
@click.option(
    "--annotate",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Save a copy of each photo or video here, with boxes and names. No file is ever replaced.",
)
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
    models: Path | None,
    jobs: int | None,
    form: Format,
) -> None:
    """Name every face in photos or video, or leave it unknown.

    A SOURCE is an image, a folder of images, a CSV manifest, a video file, or camera:0 for the
    first camera. A face gets the name of its best candidate in GALLERY if its score reaches the
    threshold, which is set for the gallery so that few strangers do. In video, a face is followed
    and gets one row, with the seconds at which it comes and goes.

    \b
    facerec identify team.facerec party.jpg --annotate named/
    facerec identify team.facerec photos/ --far 0.1% --json
    facerec identify team.facerec clip.mp4
    """
    snapshot = existing_gallery(path, models).snapshot()
    if not snapshot.names:
        warn(f"nobody is enrolled in {path}")
    with Unusable() as unusable:
        videos = [s for s in sources if _VIDEO.fullmatch(s) and not Path(s).is_dir()]
        samples = samples_of((s for s in sources if s not in videos), unusable)
        annotator = None
        if folder is not None:
            from facerec.commands.annotating import Annotator  # It loads fonts and drawing.

            annotator = Annotator(folder, sources)
            samples = annotator.watch(samples)
        photos = snapshot.identify_many(samples, top=top, far=far, threshold=threshold, jobs=jobs)
        if annotator is not None:
            photos = annotator.draw(photos, unusable)
        photos = progress(photos, "Identifying")
        if videos:
            from facerec.commands.video import appearances

            rule = {"top": top, "far": far, "threshold": threshold}
            photos = chain(photos, *(appearances(snapshot, v, folder, **rule) for v in videos))
        read = 0

        def tallied() -> Iterator[IdentifiedPhoto]:
            nonlocal read
            for photo in photos:
                if photo.error is None:
                    read += 1
                else:
                    unusable.report(photo.path, photo.error)
                yield photo

        write_photos(tallied(), form, min(top, len(snapshot.names)), timed=bool(videos))
        if not read:
            raise click.exceptions.Exit(NOTHING_DONE)


def write_photos(
    photos: Iterable[IdentifiedPhoto], form: Format, candidates: int, *, timed: bool = False
) -> None:
    """Print a row for each face, and one for each photo that has none. Video is `timed`."""
    times = TIME_FIELDS if timed else ()
    rows = (row for photo in photos for row in photo.rows(timed=timed))
    if form == "json":
        write_rows(rows, form)
    elif form == "csv":
        ranks = [f"{c}_{r + 1}" for r in range(candidates) for c in ("candidate", "score")]
        write_rows(
            map(_for_csv, rows), form, [*VERDICT_FIELDS, *times, *_BOX, *ranks, "error", "reason"]
        )
    else:
        write_rows((_for_table(row) for row in rows if row["status"] != "error"), form)


def _for_csv(row: Row) -> Row:
    flat = row | dict(zip(_BOX, row["box"] or (), strict=False))
    for rank, candidate in enumerate(row["candidates"], 1):
        flat |= {f"candidate_{rank}": candidate["name"], f"score_{rank}": candidate["score"]}
    return flat


def _for_table(row: Row) -> Row:
    candidates = ", ".join(f"{c['name']} {c['score']:.3f}" for c in row["candidates"])
    box = row["box"] and ",".join(map(str, row["box"]))
    # A table's columns are those of its first row, so the reason takes the candidates' place.
    shown = {"box": box, "candidates": row.get("reason") or candidates or None}
    return {key: value for key, value in (row | shown).items() if key != "reason"}
