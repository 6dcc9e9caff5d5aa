"""Write an evaluation's files whole, for their owner alone, and never over anything else."""

import csv
import os
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path
from typing import TextIO

from facerec.errors import ErrorKind, OutputError
from facerec.evaluation.results import Evaluation
from facerec.files.tables import csv_cell
from facerec.files.writing import check_place, whole_file

# How each kind of file begins, which tells an earlier run's from a manifest or somebody's page.
_OPENINGS = {
    "report": b"<!DOCTYPE html>\n<!-- facerec report -->",
    "table of scores": b"method,features,split,",
}


def check_target(path: str | os.PathLike[str], kind: str) -> None:
    """Refuse a path that a "report" or "table of scores" cannot go to, before long work starts."""
    target, opening = Path(path), _OPENINGS[kind]
    check_place(path)
    if target.exists():
        with target.open("rb") as stream:
            if stream.read(len(opening)) not in (b"", opening):
                raise OutputError(
                    f"{path} exists and is not a facerec {kind}, so it is left as it is",
                    ErrorKind.CONFLICT,
                )


@contextmanager
def replacing(path: str | os.PathLike[str], kind: str) -> Iterator[TextIO]:
    """Open a text stream for a "report" or a "table of scores"."""
    check_target(path, kind)
    with (
        whole_file(path, private=True) as stream,
        TextIOWrapper(stream, "utf-8", "backslashreplace", newline="") as text,
    ):
        yield text


def write_scores(evaluation: Evaluation, path: str | os.PathLike[str]) -> None:
    """Write every raw score as CSV, in which a name such as `=1+1` stays text."""
    with replacing(path, "table of scores") as stream:
        writer = csv.writer(stream, lineterminator="\n")
        for number, row in enumerate(evaluation.score_rows()):
            if not number:
                writer.writerow(row)
            writer.writerow([csv_cell(c) if isinstance(c, str) else c for c in row.values()])
