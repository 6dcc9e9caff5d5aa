"""facerec evaluate"""

import shlex
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from facerec import evaluation
from facerec.commands import options, output
from facerec.evaluation import files, tables
from facerec.evaluation.protocols import Protocol
from facerec.evaluation.run import SIDE_BY_SIDE
from facerec.evaluation.sweep import SWEEPS
from facerec.recognizer import FEATURES, METHODS, Settings
from facerec.sources import load_dataset

_Decorator = Callable[[options.Command], options.Command]

_DEFAULTS = Settings()
_PROTOCOL_OPTIONS = ("train_per_person", "folds", "leave_one_out", "test", "pairs")
_NEEDS = {"repeats": "train_per_person", "unenrolled": "train_per_person", "sweep_at": "sweep"}


def _several(
    name: str,
    choices: Iterable[str],
    default: Iterable[str],
    help: str,
    kind: type[click.Choice[str]] = click.Choice,
) -> _Decorator:
    return click.option(
        name,
        type=kind(list(choices), case_sensitive=False),
        multiple=True,
        default=tuple(default),
        show_default=True,
        help=f"{help} Repeat it to compare several.",
    )


def _count(
    name: str, metavar: str, least: int, help: str, default: int | None = None
) -> _Decorator:
    kind = click.IntRange(min=least)
    return click.option(
        name, type=kind, metavar=metavar, default=default, show_default=True, help=help
    )


def _numbers(text: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise click.BadParameter(f"{text} is not a list of numbers, such as 5,10,20.") from None


@click.command()
@click.argument("dataset")
@_several("--method", METHODS, SIDE_BY_SIDE, "The subspace in which faces are compared.")
@_several(
    "--features", FEATURES, [_DEFAULTS.features], "How a face is described.", options.FeaturesChoice
)
@click.option(
    "--information",
    type=click.FloatRange(0, 1, min_open=True),
    default=_DEFAULTS.information,
    show_default=True,
    metavar="SHARE",
    help="The share of the variance that Eigenfaces keeps.",
)
@_count("--train-per-person", "N", 1, "Enrol N random images of each person; probe the rest.")
@_count("--repeats", "R", 1, "With --train-per-person: how many draws.", default=10)
@_count("--unenrolled", "N", 0, "With --train-per-person: keep N people as strangers.", default=0)
@_count("--folds", "K", 2, "Stratified k-fold. This is the default protocol, with 5 folds.")
@click.option("--leave-one-out", is_flag=True, help="Probe each image against all the others.")
@click.option("--test", metavar="DATASET", help="Enrol all of DATASET, and probe with this one.")
@click.option("--pairs", metavar="FILE", help="Verify the pairs of an LFW-style list, by folds.")
@click.option("--strangers", metavar="SOURCE", help="Also probe these people, who need no name.")
@options.far
@_count("--seed", "N", 0, "The same seed gives the same splits.", default=0)
@click.option("--shuffle-labels", is_flag=True, help="A control, which must score chance.")
@click.option("--pattern", metavar="REGEX", help="Finds the person in each file's name.")
@click.option("--sweep", type=click.Choice(list(SWEEPS)), help="Also measure rank-1 against this.")
@click.option("--sweep-at", type=_numbers, metavar="LIST", help="Its values, such as 5,10,20.")
@click.option("--by", multiple=True, metavar="COLUMN", help="Break down by a manifest column.")
@click.option("--per-person", is_flag=True, help="Also print each person's precision and recall.")
@click.option("--report", metavar="FILE.html", help="Write a report. It shows people's faces.")
@click.option("--scores", metavar="FILE.csv", help="Write every raw score, as --csv prints them.")
@options.output_format
@options.detector
@options.faces
@options.model
@options.models
@options.jobs
@options.scheduler
def evaluate(dataset: str, form: output.Format, **given: Any) -> None:
    """Measure accuracy on DATASET, exactly as a gallery would recognise it.

    DATASET is a folder per person, a folder with the person in each file's name, a CSV manifest,
    an .npz or .mat file, or one of the names sample, orl and lfw.

    \b
      facerec evaluate sample
      facerec evaluate faces --train-per-person 5 --repeats 10 --report report.html
      facerec evaluate enroll --test probe --strangers visitors
    """
    context = click.get_current_context()
    _check_combination(context)
    report, scores, pattern = given["report"], given["scores"], given["pattern"]
    for path, kind in ((report, "report"), (scores, "table of scores")):
        if path is not None:
            files.check_target(path, kind)
    shared = {name: given[name] for name in ("information", "detector", "faces") if given[name]}
    passed_on = ("strangers", "far", "by", "seed", "shuffle_labels", "model", "models", "jobs")

    outcome = evaluation.evaluate(
        load_dataset(dataset, pattern),
        _protocol(given),
        [
            Settings(method=method, features=features, **shared)
            for features in given["features"]
            for method in given["method"]
        ],
        sweep=given["sweep"] and evaluation.Sweep(given["sweep"], given["sweep_at"]),
        progress=output.progress,
        **{name: given[name] for name in passed_on},
    )

    for warning in outcome.notices.warnings:
        output.warn(warning)
    with output.Unusable() as unusable:
        for case in outcome.notices.details.get("unreadable", ()):
            unusable.report(case["path"], case["reason"])
        # The files come first, so that a reader who closes the pipe early does not lose them.
        if scores is not None:
            evaluation.write_scores(outcome, scores)
        if report is not None:
            from facerec.evaluation.report import write_report

            command = shlex.join(["facerec", "evaluate", *_arguments(context)])
            title = f"Face recognition on {Path(dataset).name or dataset}"
            write_report(outcome, report, title=title, command=command)
            output.note(f"Wrote {report}. It shows people's faces: share it with care.")
        _print(outcome, form, given["per_person"])


def _check_combination(context: click.Context) -> None:
    typed = {name for name in context.params if _was_typed(context, name)}
    for name in typed:
        if context.params[name] == "":
            raise click.UsageError(f"{'DATASET' if name == 'dataset' else _flag(name)} is empty")
    chosen = [_flag(name) for name in _PROTOCOL_OPTIONS if name in typed]
    if len(chosen) > 1:
        raise click.UsageError(f"choose one protocol, not {' and '.join(chosen)}")
    for name, needed in _NEEDS.items():
        if name in typed and needed not in typed:
            raise click.UsageError(f"{_flag(name)} needs {_flag(needed)}")
    report, scores = context.params["report"], context.params["scores"]
    if report and scores and Path(report).resolve() == Path(scores).resolve():
        raise click.UsageError("--report and --scores need a file each")


def _protocol(given: dict[str, Any]) -> Protocol:
    if given["train_per_person"]:
        return evaluation.RandomSplits(
            given["train_per_person"], given["repeats"], given["unenrolled"]
        )
    if given["test"] is not None:
        return evaluation.FixedProbes(load_dataset(given["test"], given["pattern"]))
    if given["pairs"] is not None:
        return evaluation.PairList(given["pairs"])
    return evaluation.LeaveOneOut() if given["leave_one_out"] else evaluation.KFold(given["folds"])


def _print(outcome: evaluation.Evaluation, form: output.Format, per_person: bool) -> None:
    if form == "csv":
        output.write_rows(outcome.score_rows(), form)
        return
    summary = outcome.summary()
    if form == "json":
        output.write_json(summary)
        return
    output.say(tables.headline(summary))
    for table in tables.tables(summary) + (tables.people_tables(summary) if per_person else []):
        output.say()
        output.say(table.title)
        output.write_rows(table.rows, form)


def _arguments(context: click.Context) -> Iterator[str]:
    """The arguments that repeat this run. The seed is spelled out, and a cluster left out."""
    yield context.params["dataset"]
    for option in context.command.params[1:]:
        name = option.name or ""
        if name == "seed" or (name != "address" and _was_typed(context, name)):
            value = context.params[name]
            for each in value if option.multiple else [value]:
                yield option.opts[0]
                if isinstance(each, list):
                    yield ",".join(f"{number:g}" for number in each)
                elif each is not True:
                    yield str(each)


def _was_typed(context: click.Context, name: str) -> bool:
    return context.get_parameter_source(name) is ParameterSource.COMMANDLINE


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"
