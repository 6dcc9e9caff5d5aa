"""`facerec signal train` and `predict`."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from facerec.commands import options
from facerec.commands.output import (
    Format,
    counted,
    note,
    printable,
    progress,
    warn,
    write_json,
    write_rows,
)
from facerec.commands.signal import files
from facerec.commands.signal.datasets import labelled_signals, training_split
from facerec.rows import Row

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
    dataset = training_split(labelled_signals(sources, reader), pooled=len(sources) > 1)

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
        names = signal_paths(path, content)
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


def _draw_tuning(dataset: "Dataset", title: str, path: Path) -> None:
    from facerec.signal.classify.baselines import PaperInput
    from facerec.signal.classify.tuning import encode_classes, stratified_sample
    from facerec.signal.plots import plot_tuning

    codes = encode_classes(dataset.labels, len(dataset.labels))[1]
    chosen = stratified_sample(codes, _PICTURED_SIGNALS)
    signals = dataset.recordings.take(chosen).at(dataset.recordings.sample_rate)
    prepare = PaperInput(signals)
    known = prepare(signals)
    kernel = prepare.kernel().fit(known, codes[chosen])
    files.save_figure(
        plot_tuning(kernel, kernel.alignment_history(known, codes[chosen]), title), path
    )
