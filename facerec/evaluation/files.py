"""Write an evaluation's files whole, for their owner alone, and never over anything else."""

import csv
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkstemp
from typing import TextIO

from facerec.errors import InputError
from facerec.evaluation.results import Evaluation
from facerec.files.tables import csv_cell

# How each kind of file begins, which tells an earlier run's from a manifest or somebody's page.
_OPENINGS = {
    "report": b"<!DOCTYPE html>\n<!-- facerec report -->",
    "table of scores": b"method,features,split,",
}


def check_target(path: str | os.PathLike[str], kind: str) -> None:
    """Refuse a path that a "report" or "table of scores" cannot go to, before long work starts."""
    target, opening = Path(path), _OPENINGS[kind]
    if not target.resolve().parent.is_dir():
        raise InputError(f"{path} cannot be written: there is no folder {target.parent}")
    if not os.access(target.resolve().parent, os.W_OK):
        raise InputError(f"{path} cannot be written: its folder is read-only")
    if target.is_file():
        with target.open("rb") as stream:
            if stream.read(len(opening)) in (b"", opening):
                return
    if target.exists():
        raise InputError(f"{path} exists and is not a facerec {kind}, so it is left as it is")


@contextmanager
def replacing(path: str | os.PathLike[str], kind: str) -> Iterator[TextIO]:
    check_target(path, kind)
    target = Path(path).resolve()
    handle, draft = mkstemp(".tmp", ".facerec-", target.parent)
    try:
        with os.fdopen(handle, "w", encoding="utf-8", errors="backslashreplace", newline="") as out:
            yield out
        Path(draft).replace(target)
    finally:
        Path(draft).unlink(missing_ok=True)


def write_scores(evaluation: Evaluation, path: str | os.PathLike[str]) -> None:
    """Write every raw score as CSV, in which a name such as `=1+1` stays text."""
    with replacing(path, "table of scores") as stream:
        writer = csv.writer(stream, lineterminator="\n")
        for number, row in enumerate(evaluation.score_rows()):
            if not number:
                writer.writerow(row)
            writer.writerow([csv_cell(c) if isinstance(c, str) else c for c in row.values()])
