"""`facerec detect`."""

from pathlib import Path

import click

from facerec.commands import options
from facerec.commands.inputs import samples_of, sources
from facerec.commands.output import Format, Unusable, progress, write_rows
from facerec.commands.photos import BOX_FIELDS, annotate_option, box_cells, box_text, tallied
from facerec.faces import LANDMARKS, detect_many
from facerec.recognizer import DEFAULT_DETECTOR
from facerec.rows import Row

_FIELDS = ["path", "status", "confidence"]
_POINTS = [f"{landmark}_{axis}" for landmark in LANDMARKS for axis in "xy"]


@click.command()
@sources
@annotate_option("Save a copy of each photo here, with boxes and landmarks.")
@options.detector
@options.models
@options.jobs
@options.scheduler
@options.output_format
def detect(
    sources: tuple[str, ...],
    folder: Path | None,
    detector: str | None,
    models: Path | None,
    jobs: int | None,
    form: Format,
) -> None:
    """Find the faces in photos, without naming them.

    A SOURCE is an image, a folder of images or a CSV manifest.

    \b
    facerec detect party.jpg --annotate boxed/
    facerec detect photos/ --json
    """
    with Unusable() as unusable:
        samples, annotator = samples_of(sources, unusable), None
        if folder is not None:
            from facerec.commands.annotating import Annotator  # It loads fonts and drawing.

            annotator = Annotator(folder, sources)
            samples = annotator.watch(samples)
        photos = detect_many(
            samples, detector=detector or DEFAULT_DETECTOR, models=models, jobs=jobs
        )
        if annotator is not None:
            photos = annotator.draw(photos, unusable)
        with tallied(progress(photos, "Detecting"), unusable) as photos:
            rows = (row for photo in photos for row in photo.rows())
            if form == "table":
                write_rows((_for_table(row) for row in rows if row["status"] != "error"), form)
            else:
                write_rows(map(_for_csv, rows) if form == "csv" else rows, form)


def _for_table(row: Row) -> Row:
    return {key: row[key] for key in _FIELDS} | {"box": box_text(row), "reason": row.get("reason")}


def _for_csv(row: Row) -> Row:
    numbers = (number for point in row["landmarks"] or () for number in point)
    flat = row | box_cells(row) | dict(zip(_POINTS, numbers, strict=False))
    return {key: flat.get(key) for key in (*_FIELDS, *BOX_FIELDS, *_POINTS, "error", "reason")}
