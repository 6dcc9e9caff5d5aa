"""`facerec verify`: do two photos show the same person?"""

from typing import Any

import click

from facerec import recognizer
from facerec.commands import options
from facerec.commands.output import Format, say, write_rows
from facerec.errors import NoSubjectError


@click.command()
@click.argument("first", metavar="IMAGE")
@click.argument("second", metavar="IMAGE")
@options.far_or_threshold
@options.features
@options.detector
@options.faces
@options.model
@options.models
@options.output_format
def verify(first: str, second: str, form: Format, **choices: Any) -> None:
    """Tell whether two photos show the same person. Any answer ends with status 0."""
    row: dict[str, object] = {"first": first, "second": second}
    try:
        verdict = recognizer.verify(first, second, **options.given(choices))
    except NoSubjectError as error:
        row |= {
            "status": "no_face",
            "same": False,
            "score": None,
            "threshold": None,
            "reason": str(error),
        }
        answer = f"Nothing to compare: {error}"
    else:
        row |= {"status": "match" if verdict.same else "unknown", **vars(verdict)}
        answer = "Same person" if verdict.same else "Not shown to be the same person"
        answer += f": score {verdict.score:.3f}, threshold {verdict.threshold:.3f}"
        if verdict.reason:
            answer = f"Can't tell: {verdict.reason}"
    if form == "table":
        say(answer)
    else:
        write_rows([row], form)
