"""`facerec signal train`, `predict` and `evaluate`."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from facerec.commands import options
from facerec.commands.output import (
    Format,
    Row,
    counted,
    note,
    printable,
    progress,
    say,
    warn,
    write_json,
    write_rows,
)
from facerec.commands.signal import files
from facerec.errors import InputError

if TYPE_CHECKING:
    from facerec.signal.io.reading import Dataset
    from facerec.types import Array

_PICTURED_SIGNALS = 300
# `predict` classifies about this many samples at a time, so that its memory stays flat.
_BATCH_SAMPLES = 1 << 20


@click.command()
@click.argument("sources", metavar="DATASET...", nargs=-1, required=True, type=files.SOURCE)
@click.option(
    "--output", required=True, type=files.SOURCE, metavar="MODEL", help="The file to write."
)
@files.plot_option("the paper's kernel before and after tuning on these signals")
@options.jobs
@files.reader
@options.output_format
def train(
    sources: tuple[Path, ...],
    output: Path,
    plot: Path | None,
    jobs: int | None,
    reader: files.Reader,
    form: Format,
) -> None:
    """Train a classifier on labelled signals, and list the parts that it chose."""
    dataset = _training_set(sources, reader)

    from facerec.files.archives import check_writable
    from facerec.signal.classify.classifier import TFDClassifier
    from facerec.signal.classify.ensemble import KIND

    check_writable(output, KIND)
    model = TFDClassifier(jobs).fit(dataset.recordings, dataset.labels)
    model.save(output)
    note(f"Wrote {output}: {len(model.classes_)} classes, {counted(len(dataset.paths), 'signal')}")
    if plot:
        _draw_tuning(dataset, printable(sources[0].name), plot)
    parts = [{"share": share, "part": description} for description, share in model.members_]
    if not parts:
        warn("nothing tells these signals apart, so the model always names one class")
    if form == "json":
        about = {"model": str(output), "signals": len(dataset.paths)}
        about |= {"classes": model.classes_.tolist(), "sample_rate": model.sample_rate_}
        write_json(about | {"parts": parts})
    else:
        write_rows(parts, form)


@click.command()
@click.argument("model", type=files.SOURCE)
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True, type=files.SOURCE)
@files.reader
@options.output_format
def predict(model: Path, sources: tuple[Path, ...], reader: files.Reader, form: Format) -> None:
    """Name the class of each signal."""
    from facerec.signal.classify.classifier import TFDClassifier
    from facerec.signal.recordings import Recordings

    classifier = TFDClassifier.load(model)
    labels, length = classifier.classes_.tolist(), classifier.n_features_in_

    def rows() -> Iterator[Row]:
        for batch in _batches(sources, reader, length, classifier.sample_rate_):
            paths, signals = zip(*batch, strict=True)
            for path, odds in zip(
                paths, classifier.predict_proba(Recordings(signals)), strict=True
            ):
                best = odds.argmax()
                yield {"path": path, "label": labels[best], "probability": float(odds[best])}

    write_rows(progress(rows(), "Classifying", unit="signal"), form)


def _batches(
    sources: tuple[Path, ...], reader: files.Reader, length: int | None, rate: float | None
) -> "Iterator[list[tuple[str, Array]]]":
    """Yield the signals with their paths, at the model's rate."""
    from facerec.signal.io.reading import iter_contents, signal_paths
    from facerec.signal.recordings import resample

    batch, samples = [], 0
    layout = replace(reader.layout, length=length)
    skip = reader.unusable.report
    for path, content in iter_contents(*sources, layout=layout, skip=skip, note=reader.note):
        own_rate = content.sample_rate or reader.sample_rate
        if own_rate and rate and own_rate < rate:
            reader.note(
                path, f"its rate is below the model's {rate:g} Hz, so high bands are missing"
            )
        names = signal_paths(path, len(content.signals))
        for name, signal in zip(names, content.signals, strict=True):
            batch.append((name, resample(signal, own_rate, rate)))
            if length and len(batch[-1][1]) != length:
                reader.note(path, f"its length is not the {length:,} samples that were trained on")
            samples += len(signal)
            if samples >= _BATCH_SAMPLES:
                yield batch
                batch, samples = [], 0
    if batch:
        yield batch


@click.command()
@click.argument("sources", metavar="DATASET...", nargs=-1, required=True, type=files.SOURCE)
@click.option("--test", type=files.SOURCE, metavar="DATASET", help="Test on these, not by folds.")
@click.option("--folds", type=click.IntRange(min=2), metavar="K", help="Folds.  [default: 5]")
@click.option("--seed", type=click.IntRange(min=0), default=0, help="Deals the folds.")
@options.jobs
@files.reader
@options.output_format
def evaluate(
    sources: tuple[Path, ...],
    test: Path | None,
    folds: int | None,
    seed: int,
    jobs: int | None,
    reader: files.Reader,
    form: Format,
) -> None:
    """Measure the classifier beside the paper's kernel, Wigner and a log spectrogram.

    A DATASET folder that holds just `train` and `test` is taken for that split.
    """
    if test and folds:
        raise click.UsageError("choose --test or --folds, not both")
    if not test and len(sources) == 1 and (split := _split_in(sources[0])):
        sources, test = split[:1], None if folds else split[1]
    dataset = _training_set(sources, reader)
    probes = reader.read([test], labelled=True) if test else None

    from facerec.signal.classify.comparison import MAX_BASELINE_SIGNALS, compare

    if len(dataset.paths) > MAX_BASELINE_SIGNALS:
        note(f"The three baselines train on at most {MAX_BASELINE_SIGNALS:,} signals")
    scores = compare(
        dataset.recordings,
        dataset.labels,
        probes.recordings if probes else None,
        _spelled_as(dataset, probes) if probes else None,
        folds=folds or 5,
        seed=seed,
        n_jobs=jobs,
        progress=lambda steps: progress(steps, "Evaluating", total=len(steps), unit="fit"),
    )
    tested = len((probes or dataset).paths)
    protocol = f"tested on {test}" if test else f"{min(folds or 5, tested)} folds"
    results = [{"method": score.method, "accuracy": score.accuracy.value} for score in scores]
    for result, score in zip(results, scores, strict=True):
        low, high = score.accuracy.low, score.accuracy.high
        result |= {"interval": [low, high]} if form == "json" else {"low": low, "high": high}
    if form == "json":
        write_json({"protocol": protocol, "signals": tested, "results": results})
        return
    write_rows(results, form)
    if form == "table":
        say(f"{counted(tested, 'signal')}, {protocol}; low and high bound a 95% interval.")


def _split_in(folder: Path) -> tuple[Path, Path] | None:
    """The `train` and `test` sub-folders, if the folder has no others."""
    inside = folder.iterdir() if folder.is_dir() else ()
    found = {path.name.lower(): path for path in inside if path.is_dir() and path.name[0] != "."}
    return (found["train"], found["test"]) if found.keys() == {"train", "test"} else None


def _training_set(sources: tuple[Path, ...], reader: files.Reader) -> "Dataset":
    for source in sources:
        if split := _split_in(source):
            raise InputError(f"{source} holds a split, not classes; name {split[0]} instead")
    dataset = reader.read(sources, labelled=True)
    recordings = dataset.recordings
    if len(set(recordings.rates) - {None}) > 1:
        note(f"The rates differ; all are resampled to the lowest, {recordings.sample_rate:g} Hz")
    lengths = [len(signal) for signal in recordings.signals]
    if min(lengths) != max(lengths):
        note(f"The lengths differ, from {min(lengths):,} to {max(lengths):,} samples")
    return dataset


def _spelled_as(dataset: "Dataset", probes: "Dataset") -> list[str]:
    """The test set's labels, spelled as in training."""
    from facerec.names import name_key

    known = {name_key(label): label for label in set(dataset.labels)}
    labels = [known.get(name_key(label), label) for label in probes.labels]
    if strange := sorted(set(labels) - set(known.values())):
        warn(f"test classes that were not trained on count as errors: {', '.join(strange[:10])}")
    return labels


def _draw_tuning(dataset: "Dataset", title: str, path: Path) -> None:
    from facerec.signal.classify.baselines import PaperInput
    from facerec.signal.classify.tuning import encode_classes, spread_sample
    from facerec.signal.plots import plot_tuning

    codes = encode_classes(dataset.labels, len(dataset.labels))[1]
    chosen = spread_sample(codes, _PICTURED_SIGNALS)
    signals = dataset.recordings.take(chosen).at(dataset.recordings.sample_rate)
    prepare = PaperInput(signals)
    known = prepare(signals)
    kernel = prepare.kernel().fit(known, codes[chosen])
    files.save_figure(
        plot_tuning(kernel, kernel.alignment_history(known, codes[chosen]), title), path
    )
