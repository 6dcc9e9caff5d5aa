"""Time every command, route and public function on a small and on a large input.

python -m benchmarks.survey [--only REGEX] [--inputs DIR]

There are no peers here: it shows what grows faster than its input, and what starts slowly. A case
names the attributes of `Inputs` that it needs, in braces or as its parameters.
"""

import compileall
import inspect
import re
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import parse_qsl

import click

import facerec
from benchmarks.harness import FACEREC, Call, Command
from benchmarks.measure import Contender, Measurement
from benchmarks.survey_inputs import Inputs
from facerec import FacerecError, Gallery, Index, matching, metrics, signal, sources, uncertainty
from facerec.discriminant import fisher_axes
from facerec.scatter import Scatter
from facerec.subspace import principal_axes

# A quick case runs again, and its best time counts.
_MOST_RUNS, _QUICK_SECONDS = 3, 0.3

# A command; a route, after GET or POST and before any image; or a title and a function.
Case = str | tuple[str, Callable[..., object]]


def _mistyped(gallery: Path) -> None:
    with suppress(FacerecError):
        Gallery(gallery).faces("filer 12x")


CASES: dict[str, list[Case]] = {
    "No input": [
        "--help",
        "enroll --help",
        "serve --help",
        "signal --help",
        "demo",
        "signal reproduce --realisations 1 --figures {out}",
    ],
    "A portrait or a crowd": [
        ("detect", lambda scene: facerec.detect(scene)),
        ("embed", lambda faces: facerec.embed(faces)),
        ("draw", lambda scene, faces: facerec.draw(scene, faces)),
    ],
    "A gallery of 60 or 20,000 people, with 5 faces each": [
        "list {gallery}",
        "list {gallery} {name}",
        "list {gallery} --faces --csv",
        "info {gallery}",
        "verify {photo} --gallery {gallery} --name {name}",
        "enroll {gallery} {new_photo} --name newcomer",
        "rename {gallery} {someone} {someone}x",
        "rename {gallery} {someone} {someone} --merge",
        "move {gallery} --face 1 {someone}x",
        "remove {gallery} {someone}",
        "check {gallery}",
        ("a mistyped name", _mistyped),
        "GET status",
        "GET people",
        "GET faces",
        "GET faces?name={name}",
        "GET faces/2/picture",
        "GET check",
        "POST identify {photo}",
        "POST verify?name={name} {photo}",
        "POST detect {photo}",
        "POST preview {photo}",
        "POST enroll?name=newcomer {new_photo}",
        "POST rename?name={someone}&to={someone}x",
        "POST merge?name={someone}&into={someone}",
        "POST move?face=2&name={someone}",
        "POST remove?name={someone}",
    ],
    "The photos of 12 or 79 people of lfw/probe": [
        "verify {photo} {new_photo}",
        "enroll {out}/new.facerec {photos}",
        "enroll {real} {photos}",
        "enroll {out}/new.facerec {tagged} --xmp --guesses",
        "enroll {fitted} {new_photo} --name newcomer",
        "remove {fitted} {name}",
        "refit {real} --method eigenfaces",
        "check {real}",
        "detect {photos} --json",
        "detect {photos} --annotate {out}",
        "identify {real} {photos} --annotate {out}",
        "identify {real} {album} --xmp",
        "scan {out}/new.index {photos}",
        "group {photos} --output {out}",
        "train {photos} --features texture --output {out}/model.npz",
        "evaluate {photos} --report {out}/report.html",
        "evaluate {known} --test {photos} --strangers {strangers}",
    ],
    "An index of those photos, the larger grown to 50,000 faces and grouped": [
        "info {index}",
        "scan {index} {photos}",
        "find {index} --gallery {gallery} --name {name}",
        "find {index} --gallery {gallery} --name {name} --threshold 0.5",
        "find {index} --like {photo}",
        "identify {real} {index} --csv",
        "group {index} --output {out}",
        ("Index.outdated", lambda index: Index(index).outdated()),
        "GET collection",
        "GET collection/groups",
        "GET collection/find?name={name}",
        "GET collection/faces/1/picture",
        "GET collection/faces/1/photo",
        "POST collection/enroll?name={name}&face=7",
    ],
    "100 or 10,000 vectors, 5 a person; for {few}, 1,000 at most": [
        "evaluate {vectors} --features vectors",
        "evaluate {vectors} --features vectors --train-per-person 3 --repeats 2 --unenrolled 4",
        "evaluate {vectors} --features vectors --method eigenfaces --sweep components",
        "evaluate {vectors} --features vectors --method plain --metric euclidean --by site --json",
        "evaluate {vectors} --features vectors --pairs {pairs}",
        "evaluate {vectors} --features vectors --method plain --report {out}/report.html",
        "evaluate {few} --features vectors --method plain --leave-one-out",
        "evaluate {few} --features vectors --scores {out}/scores.csv",
        ("Eigenfaces", lambda x: facerec.Eigenfaces().fit(x).reconstruct(x)),
        ("Fisherfaces", lambda x, y: facerec.Fisherfaces().fit(x, y).transform(x)),
        ("NearestNeighbor", lambda x, y: facerec.NearestNeighbor().fit(x, y).predict(x)),
        ("nearest", lambda x: matching.nearest(x, x, 10, "cosine")),
        ("Scatter", lambda x, y: (Scatter.of(x, y) + Scatter.of(x, y)).within),
        ("principal_axes", lambda x: principal_axes(x)),
        ("fisher_axes", lambda x, y: fisher_axes(x, y)),
        ("true_ranks, cmc", lambda scores, y: metrics.cmc(metrics.true_ranks(scores, y), 100)),
        ("roc", lambda scores: metrics.roc(scores[:, 0] + 2, scores).eer),
        ("precision_recall", lambda y: metrics.precision_recall(y, y[::-1], y[-1] + 1)),
        ("open_set_curve", lambda x: metrics.open_set_curve(x[:, 0], x[:, 1] > 0, x[:, 2])),
        ("best_threshold", lambda scores: metrics.best_threshold(scores[:, 0] + 2, scores)),
    ],
    "100 or 1,000,000 answers": [
        ("proportion", lambda trials: uncertainty.proportion(*trials[1:])),
        ("paired_test", lambda trials: uncertainty.paired_test(*trials)),
        ("most_confused", lambda trials: metrics.most_confused(trials[2], trials[2] * trials[0])),
    ],
    "100 or 100,000 files, which are only listed": [
        ("iter_samples of a folder", lambda tree: deque(sources.iter_samples(tree), 0)),
        ("load_dataset of a folder", lambda tree: sources.load_dataset(tree)),
        ("load_dataset of a manifest", lambda manifest: sources.load_dataset(manifest)),
    ],
    "800 samples, or 3 minutes at 48 kHz; 1,000,000 rows if tall, 20 x 100,000 if wide": [
        "signal tfd {wav} --plot {out}/plane.png",
        "signal tfd {wav} --kernel spectrogram",
        "signal tfd {tall} --kernel wigner",
        "signal klt {wav}",
        "signal klt {wav} --components 8 --hop 8 --restored {out}/clean.wav",
        "signal klt {wide} --by-row",
    ],
    "64 or 4,096 samples": [
        ("wigner", lambda short: signal.wigner(short)),
        ("ambiguity", lambda short: signal.ambiguity(short)),
        ("cohen, optimal_kernel", lambda short: signal.cohen(short, signal.optimal_kernel(short))),
    ],
    "40 signals of 2 classes or 2,000 of 50, of 128 samples": [
        "signal train {table} --output {out}/model.npz",
        "signal predict {model} {table}",
        "signal evaluate {table} --folds 2",
        "signal train {sounds} --output {out}/model.npz",
        ("RadialGaussianKernel", lambda tones: signal.RadialGaussianKernel().fit(*tones)),
        ("wigner_gram", lambda tones: signal.wigner_gram(tones[0])),
    ],
}


def _contender(case: Case, inputs: Inputs) -> Contender:
    if not isinstance(case, str):
        title, function = case
        needed = (getattr(inputs, name) for name in inspect.signature(function).parameters)
        return Call(title, partial(function, *needed))
    words = [re.sub(r"{(\w+)}", lambda m: str(getattr(inputs, m[1])), w) for w in case.split()]
    if words[0] not in ("GET", "POST"):
        return Command(case, [*FACEREC, *words])
    method, address, *image = words
    route, _, query = address.partition("?")
    ask = partial(inputs.server.ask, f"{method} {route}", *map(Path, image))
    return Call(case, partial(ask, **dict(parse_qsl(query))))


def _cell(case: Case, inputs: Inputs) -> str:
    """The best time, and the peak memory unless that is the server's."""
    runs: list[Measurement] = []
    is_route = str(case).startswith(("GET", "POST"))
    # A first call may import a function, or have the server load its gallery.
    least = 1 if isinstance(case, str) and not is_route else 2
    while len(runs) < least or (len(runs) < _MOST_RUNS and runs[-1].seconds < _QUICK_SECONDS):
        runs.append(_contender(case, inputs).measure_with_memory())
    peak = runs[-1].peak_bytes
    memory = "" if is_route or peak is None else f"{peak / 1e6:,.0f} MB"
    return f"{min(run.seconds for run in runs) * 1e3:>8,.0f} ms {memory:>8}"


@click.command()
@click.option("--only", default="", metavar="REGEX", help="Run the cases or headings that match.")
@click.option("--inputs", "kept", type=Path, metavar="DIR", help="Keep the inputs for later runs.")
def main(only: str, kept: Path | None) -> None:
    """Print each case's time and memory on the small input, then on the large one."""
    compileall.compile_dir(Path(facerec.__file__).parent, quiet=1)
    with ExitStack() as stack:
        folder = (kept or Path(stack.enter_context(TemporaryDirectory()))).absolute()
        both = Inputs(False, folder / "small", stack), Inputs(True, folder / "large", stack)
        for heading, cases in CASES.items():
            titled = {case if isinstance(case, str) else case[0]: case for case in cases}
            if chosen := [title for title in titled if re.search(only, f"{heading}: {title}")]:
                print(f"\n{heading}")
            for title in chosen:
                print(*(_cell(titled[title], inputs) for inputs in both), "", title, flush=True)


if __name__ == "__main__":
    main()
