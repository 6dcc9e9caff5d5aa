"""`facerec demo`."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from facerec.commands.output import say, write_rows
from facerec.gallery import Gallery
from facerec.rows import Row
from facerec.sources import Sample, load_dataset, sample_folder

_PEOPLE = 8
_ENROLLED_IMAGES = 5
_SHOWN = 4

_NEXT_STEPS = """\
To do the same with your own photos, put them in a folder per person (people/Ada/1.jpg, ...):

  facerec enroll team.facerec people/
  facerec identify team.facerec party.jpg --annotate named/
"""


@click.command()
def demo() -> None:
    """Enrol a few people of the bundled sample, then identify new images of them and of strangers.

    It needs no network, and leaves nothing behind.
    """
    by_person: dict[str | None, list[Sample]] = {}
    for sample in load_dataset(sample_folder()):
        short = "/".join(Path(sample.path).parts[-2:])
        by_person.setdefault(sample.name, []).append(replace(sample, path=short))
    groups = list(by_person.values())
    enrolled = [sample for group in groups[:_PEOPLE] for sample in group[:_ENROLLED_IMAGES]]
    known = [sample for group in groups[:_PEOPLE] for sample in group[_ENROLLED_IMAGES:]]
    strangers = [sample for group in groups[_PEOPLE:] for sample in group]

    say("The sample's faces were photographed at Olivetti Research Laboratory.")
    say(f"Enrolling {_PEOPLE} people from {_ENROLLED_IMAGES} images each, then identifying others.")
    with TemporaryDirectory() as folder, Gallery(Path(folder, "demo.facerec")) as gallery:
        gallery.enroll_many(enrolled)
        of_known = _identify(gallery, known, are_enrolled=True)
        of_strangers = _identify(gallery, strangers, are_enrolled=False)

    say()
    columns = ["image", "shows", "named", "score", "threshold"]
    write_rows([*_a_few(of_known), *_a_few(of_strangers)], "table", columns)
    say()
    right = sum(row["named"] == row["shows"] for row in of_known)
    wrong = sum(row["named"] not in (row["shows"], None) for row in of_known)
    named = sum(row["named"] is not None for row in of_strangers)
    say(f"New images of enrolled people: {len(known)}; rightly named: {right}; wrongly: {wrong}.")
    say(f"Images of strangers: {len(strangers)}; given a name: {named}.")
    say()
    click.echo(_NEXT_STEPS, nl=False)


def _identify(gallery: Gallery, samples: list[Sample], *, are_enrolled: bool) -> list[Row]:
    rows: list[Row] = []
    for sample, photo in zip(samples, gallery.identify_many(samples), strict=True):
        row = {"image": sample.path, "shows": sample.name if are_enrolled else "a stranger"}
        verdict: Row = {"named": None}
        for face in photo.faces[:1]:
            verdict = {"named": face.name, "score": face.score, "threshold": face.threshold}
        rows.append({**row, **verdict})
    return rows


def _a_few(rows: list[Row]) -> list[Row]:
    """Evenly spaced, whatever their results."""
    return rows[:: len(rows) // _SHOWN][:_SHOWN]
