"""`facerec verify`: do two photos show the same person?"""

from pathlib import Path

import click

from facerec import recognizer
from facerec.commands import options
from facerec.commands.output import Format, say, write_rows


@click.command()
@click.argument("first", metavar="IMAGE")
@click.argument("second", metavar="IMAGE")
@options.far
@click.option("--threshold", type=float, metavar="SCORE", help="Use this in place of --far's.")
@options.features
@options.detector
@options.faces
@options.model
@options.models
@options.output_format
def verify(
    first: str,
    second: str,
    far: float,
    threshold: float | None,
    features: str | None,
    detector: str | None,
    faces: str | None,
    model: Path | None,
    models: Path | None,
    form: Format,
) -> None:
    """Tell whether two photos show the same person. Either answer ends with status 0."""
    defaults = recognizer.Settings()
    verdict = recognizer.verify(
        first,
        second,
        far=far,
        threshold=threshold,
        features=features or defaults.features,
        detector=detector or defaults.detector,
        faces=faces or defaults.faces,
        model=model,
        models=models,
    )
    if form == "table":
        answer = "Same person" if verdict.same else "Not shown to be the same person"
        say(f"{answer}: score {verdict.score:.3f}, threshold {verdict.threshold:.3f}")
    else:
        write_rows([{"first": first, "second": second, **vars(verdict)}], form)
