"""`facerec signal reproduce`."""

from collections import defaultdict
from pathlib import Path
from statistics import fmean, stdev

import click

from facerec.commands import options
from facerec.commands.output import Format, counted, progress, say, write_json, write_rows
from facerec.commands.signal import files
from facerec.files.writing import make_folder_for

_CAVEATS = (
    "The paper does not state the chirps' amplitude; --amplitude 0.94 is fitted to its table.",
    "The alignments that the paper plots (0.10 to 0.13) do not reproduce.",
)


@click.command()
@click.option(
    "--realisations",
    "--realizations",
    type=click.IntRange(min=1),
    default=20,
    show_default=True,
    help="Draws of 200 training and 2,000 test signals, for each task.",
)
@click.option("--seed", type=click.IntRange(min=0), default=0, show_default=True)
@click.option("--amplitude", type=files.POSITIVE, default=1.0, show_default=True)
@click.option(
    "--jitter",
    type=files.Number(0, 0.1),
    default=0.0,
    help="Shift each signal's frequency by up to this, in cycles a sample.",
)
@click.option(
    "--figures",
    type=click.Path(file_okay=False, path_type=Path),
    default=".",
    metavar="DIR",
    help="Where to draw the two figures.  [default: here]",
)
@options.jobs
@options.output_format
def reproduce(
    realisations: int,
    seed: int,
    amplitude: float,
    jitter: float,
    figures: Path,
    jobs: int | None,
    form: Format,
) -> None:
    """Repeat Honeine and Richard's experiment: their table beside ours, and their figures."""
    from facerec.signal.classify import paper
    from facerec.signal.classify.alignment import RadialGaussianKernel
    from facerec.signal.classify.chirps import TASKS
    from facerec.signal.plots import plot_tuning

    for task, classes in TASKS.items():
        signals, labels, _, _ = paper.realisation(task, 0, seed, amplitude, jitter)
        kernel = RadialGaussianKernel().fit(signals, labels)
        title = f"Task {task}: " + " against ".join(f"{start}→{end}" for start, end in classes)
        figure = plot_tuning(kernel, kernel.alignment_history(signals, labels), title)
        path = figures / f"kernel-task-{task}.png"
        make_folder_for(path)
        files.save_figure(figure, path)

    runs = paper.reproduce(realisations, seed=seed, amplitude=amplitude, jitter=jitter, n_jobs=jobs)
    trials = defaultdict(list)
    for run in progress(runs, "Reproducing", total=len(TASKS) * realisations, unit="draw"):
        for trial in run:
            trials[trial.task, trial.method].append(trial)
    # The paper shifts no frequencies, so it has no figures to set beside such a run.
    printed = {} if jitter else paper.PRINTED
    rows = []
    for (task, method), repeats in trials.items():
        errors = [trial.error for trial in repeats]
        support = [trial.support_vectors for trial in repeats if trial.support_vectors]
        printed_error, printed_support = printed.get((task, method), (None, None))
        rows.append(
            {
                "task": task,
                "method": method,
                "error_percent": fmean(errors),
                "standard_error": stdev(errors) / len(errors) ** 0.5 if len(errors) > 1 else None,
                "support_vectors": round(fmean(support)) if support else None,
                "paper_error_percent": printed_error,
                "paper_support_vectors": printed_support,
            }
        )
    if form == "json":
        write_json({"realisations": realisations, "results": rows})
        return
    write_rows(rows, form)
    if form == "table":
        for line in (f"Means of {counted(realisations, 'realisation')}.", *_CAVEATS):
            say(line)
