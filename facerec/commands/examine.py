"""`facerec list`, `info` and `check`: the commands that only look at a gallery."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import click

from facerec.commands import options
from facerec.commands.inputs import existing_gallery, gallery_path
from facerec.commands.output import Format, Row, counted, note, progress, say, write_rows
from facerec.files.folders import natural_key
from facerec.gallery import Findings


@click.command("list")
@gallery_path
@click.argument("name", required=False)
@click.option("--faces", "each_face", is_flag=True, help="List every face, with its id and photo.")
@options.output_format
def list_people(path: Path, name: str | None, each_face: bool, form: Format) -> None:
    """List the people in GALLERY or, given a NAME, that person's faces."""
    gallery = existing_gallery(path)
    if each_face or name is not None:
        rows = ({"face": f.id, "name": f.name, "path": f.path} for f in gallery.faces(name))
        write_rows(rows, form, ["face", "name", "path"])
    else:
        counts = gallery.people()
        rows = ({"name": n, "faces": counts[n]} for n in sorted(counts, key=natural_key))
        write_rows(rows, form, ["name", "faces"])


@click.command()
@gallery_path
@options.models
@options.output_format
def info(path: Path, models: Path | None, form: Format) -> None:
    """Show the size and settings of GALLERY."""
    facts = asdict(existing_gallery(path, models).info())
    settings = facts.pop("settings")
    settings["framing"] = settings.pop("faces")
    row = {"path": str(path), **facts, **settings}
    if form != "table":
        write_rows([row], form)
        return
    for key, value in row.items():
        say(f"{key.replace('_', ' '):<16}{f'{value:,}' if isinstance(value, int) else value}")


@click.command()
@gallery_path
@options.models
@options.output_format
def check(path: Path, models: Path | None, form: Format) -> None:
    """Verify GALLERY, and list faces that look mislabelled and people who look enrolled twice.

    The status is 2 if the file is damaged, and otherwise 0: the findings are for you to judge.
    `facerec remove GALLERY NAME --face ID` takes a wrong face out.
    """
    rows = list(_rows(existing_gallery(path, models).check(progress=progress)))
    if rows or form == "csv":
        write_rows(rows, form, ["finding", "name", "resembles", "face", "path"])
    note(f"{path} is sound; {counted(len(rows), 'finding') if rows else 'no label looks wrong'}.")


def _rows(findings: Findings) -> Iterator[Row]:
    for suspect in findings.mislabelled:
        yield {
            "finding": "mislabelled",
            "name": suspect.face.name,
            "resembles": suspect.resembles,
            "face": suspect.face.id,
            "path": suspect.face.path,
        }
    for first, second in findings.enrolled_twice:
        yield {"finding": "enrolled_twice", "name": first, "resembles": second}
