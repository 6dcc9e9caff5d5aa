"""`facerec signal evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from facerec.commands import options
from facerec.commands.output import (
    Format,
    counted,
    note,
    progress,
    say,
    warn,
    write_json,
    write_rows,
)
from facerec.commands.signal import files
from facerec.commands.signal.datasets import labelled_signals, split_folders, training_split
from facerec.names import name_key
from facerec.rows import Row

if TYPE_CHECKING:
    from facerec.signal.classify.comparison import Score
    from facerec.signal.io.reading import Dataset

_FOLDS = 5
# A confusion matrix of more classes does not fit a terminal; JSON and the plot still give it.
_MOST_COLUMNS = 20


@click.command()
@click.argument("sources", metavar="DATASET...", nargs=-1, required=True, type=files.SOURCE)
@click.option("--test", type=files.SOURCE, metavar="DATASET", help="Test on these, not by folds.")
@click.option(
    "--folds", type=click.IntRange(min=2), metavar="K", help=f"Folds.  [default: {_FOLDS}]"
)
@click.option("--seed", type=click.IntRange(min=0), default=0, help="Deals the folds.")
@files.groups
@files.plot_option("the classifier's confusion matrix")
@options.jobs
@files.reader
@options.output_format
def evaluate(
    sources: tuple[Path, ...],
    test: Path | None,
    folds: int | None,
    seed: int,
    plot: Path | None,
    jobs: int | None,
    reader: files.Reader,
    form: Format,
) -> None:
    """Measure the classifier beside the paper's kernel, Wigner and a log spectrogram.

    A given split is used as it is: the sub-folders `train` and `test`, files that end in _TRAIN and
    _TEST, or the arrays X_train and X_test.
    """
    is_grouped = bool(reader.layout.group_column or reader.layout.group_pattern)
    if reader.layout.group_column and reader.layout.group_pattern:
        raise click.UsageError("choose --group-column or --group-pattern, not both")
    if test and (folds or is_grouped):
        raise click.UsageError("choose --test, or else --folds and groups")
    dataset, probes, protocol = _sides(sources, test, reader, by_folds=bool(folds or is_grouped))
    tested = len((probes or dataset).paths)
    if not probes:
        units = len(set(dataset.groups)) if is_grouped else tested
        protocol = f"{min(folds or _FOLDS, units)} folds" + f" of {units:,} groups" * is_grouped

    from facerec.signal.classify.comparison import MAX_BASELINE_SIGNALS, compare

    if len(dataset.paths) > MAX_BASELINE_SIGNALS:
        note(f"The three baselines train on at most {MAX_BASELINE_SIGNALS:,} signals")
    scores = compare(
        dataset.recordings,
        dataset.labels,
        probes.recordings if probes else None,
        _spelled_as(dataset, probes) if probes else None,
        groups=dataset.groups if is_grouped else None,
        folds=folds or _FOLDS,
        seed=seed,
        n_jobs=jobs,
        progress=progress,
    )
    if plot:
        from facerec.signal.plots import plot_confusion

        files.save_figure(plot_confusion(scores[0], scores[0].method), plot)
    if form == "json":
        write_json({"protocol": protocol, "signals": tested, "results": list(map(_report, scores))})
        return
    accuracies = [(score.method, score.accuracy) for score in scores]
    write_rows(
        [{"method": m, "accuracy": a.value, "low": a.low, "high": a.high} for m, a in accuracies],
        form,
    )
    if form == "table":
        say(f"{counted(tested, 'signal')}, {protocol}; low and high bound a 95% interval.")
        _print_classes(scores[0])


def _sides(
    sources: tuple[Path, ...], test: Path | None, reader: files.Reader, *, by_folds: bool
) -> "tuple[Dataset, Dataset | None, str]":
    """The training signals, and any test signals with a few words on where they are from."""
    if not test and len(sources) == 1 and (folders := split_folders(sources[0])):
        sources, test = folders[:1], None if by_folds else folders[1]
    whole = labelled_signals(sources, reader)
    dataset = training_split(whole, pooled=len(sources) > 1 and (by_folds or bool(test)))
    if test:
        return dataset, reader.read([test], labelled=True).split("test"), f"tested on {test}"
    if whole.is_split and not by_folds:
        return dataset, whole.split("test"), "tested on the given split"
    return dataset, None, ""


def _spelled_as(dataset: "Dataset", probes: "Dataset") -> list[str]:
    """The test set's labels, spelled as in training."""
    known = {name_key(label): label for label in set(dataset.labels)}
    labels = [known.get(name_key(label), label) for label in probes.labels]
    if strange := sorted(set(labels) - set(known.values())):
        warn(f"test classes that were not trained on count as errors: {', '.join(strange[:10])}")
    return labels


def _report(score: "Score") -> Row:
    return {
        "method": score.method,
        "accuracy": score.accuracy.value,
        "interval": [score.accuracy.low, score.accuracy.high],
        "classes": score.by_class(),
        "confusion": score.confusion.tolist(),
    }


def _print_classes(score: "Score") -> None:
    say()
    say(f"By class, for {score.method}:")
    write_rows(score.by_class(), "table")
    if len(score.classes) <= _MOST_COLUMNS:
        say()
        say("Confusion, with a row for each true class and a column for each answer:")
        names = score.classes.tolist()
        rows = zip(names, score.confusion.tolist(), strict=True)
        write_rows(
            [{"": name, **dict(zip(names, row, strict=True))} for name, row in rows], "table"
        )
