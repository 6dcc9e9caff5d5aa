"""Time every command, route and public function on a small and on a large input.

python -m benchmarks.survey [--only REGEX] [--inputs DIR]

There are no peers here: it shows what grows faster than its input, and what starts slowly. A case
names the attributes of `Inputs` that it needs, in braces or as its parameters.
"""

import compileall
import csv
import inspect
import os
import re
import shutil
from collections import Counter, deque
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cached_property, partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any
from urllib.parse import parse_qsl

import click
import numpy as np
import soundfile

import facerec
from benchmarks.collection import grow
from benchmarks.harness import FACEREC, Call, Command, data_folder
from benchmarks.measure import Contender, Measurement
from benchmarks.scale import fill
from benchmarks.server import Server, serving
from facerec import FacerecError, Gallery, Index, matching, metrics, signal, sources, uncertainty
from facerec.discriminant import fisher_axes
from facerec.faces import DetectedFace
from facerec.scatter import Scatter
from facerec.subspace import principal_axes

# A quick case runs again, and its best time counts.
_MOST_RUNS, _QUICK_SECONDS = 3, 0.3

# A command; a route, after GET or POST and before any image; or a title and a function.
Case = str | tuple[str, Callable[..., object]]


def _file(name: str) -> Callable[[Callable[["Inputs", Path], object]], cached_property[Path]]:
    """An input's path. The method writes it there, unless an earlier run did."""

    def decorate(write: Callable[["Inputs", Path], object]) -> cached_property[Path]:
        def path(inputs: "Inputs") -> Path:
            if not (inputs.folder / name).exists():
                write(inputs, inputs.folder / name)
            return inputs.folder / name

        return cached_property(path)

    return decorate


class Inputs:
    """The small inputs or the large ones, each made when a case first asks for it."""

    def __init__(self, is_large: bool, folder: Path, stack: ExitStack) -> None:
        self.is_large, self.folder, self._stack = is_large, folder, stack
        folder.mkdir(parents=True, exist_ok=True)
        self._scratch = stack.enter_context(TemporaryDirectory())
        self._people = sorted((data_folder() / "lfw" / "probe").iterdir())
        self._random, self._numbers = np.random.default_rng(0), count()
        self.name, self.photo = self._people[0].name, min(self._people[0].iterdir())
        self._new_photos = iter(sorted((data_folder() / "lfw" / "strangers").rglob("*.jpg")))

    def _size(self, small: Any, large: Any) -> Any:
        return large if self.is_large else small

    @property
    def out(self) -> Path:
        return Path(mkdtemp(dir=self._scratch))

    @property
    def someone(self) -> str:
        """An enrolled person whom no case has changed yet."""
        return f"filler {next(self._numbers)}"

    @property
    def new_photo(self) -> Path:
        return next(self._new_photos)

    @property
    def album(self) -> Path:
        """A copy of the photos, which may get sidecars."""
        return shutil.copytree(self.photos, self.out / "album")

    @_file("photos")
    def photos(self, path: Path) -> None:
        for person in self._people[: self._size(12, None)]:
            shutil.copytree(person, path / person.name)

    @_file("tagged")
    def tagged(self, path: Path) -> None:
        shutil.copytree(self.photos, path)
        Command("tag", [*FACEREC, "identify", self._real, path, "--xmp"]).measure()

    @_file("real.facerec")
    def _real(self, path: Path) -> None:
        Gallery(path).enroll_many(sources.iter_samples(self.photos), on_skip=lambda *_: None)

    @property
    def real(self) -> Path:
        """A new copy of the photos' gallery."""
        return shutil.copy(self._real, self.out)

    @_file("fitted.facerec")
    def _fitted(self, path: Path) -> None:
        Gallery(shutil.copy(self._real, path)).refit(method="eigenfaces", features="pixels")

    @property
    def fitted(self) -> Path:
        """The same, but fitted to its own people, so that every change fits it again."""
        return shutil.copy(self._fitted, self.out)

    @_file("filled.facerec")
    def _filled(self, path: Path) -> None:
        Gallery(path).enroll(self.name, sorted(self._people[0].iterdir())[:5])
        fill(path, self._size(60, 20_000) - 1, 5)

    @cached_property
    def gallery(self) -> Path:
        copy = shutil.copy(self._filled, self.out)
        os.sync()
        return copy

    @_file("photos.index")
    def index(self, path: Path) -> None:
        Index(path).scan(self.photos)
        if self.is_large:
            grow(path, Gallery(self._real), self.name, 50_000)
        Index(path).groups()

    @cached_property
    def server(self) -> Server:
        return self._stack.enter_context(serving(self.gallery, "--index", self.index))

    @cached_property
    def scene(self) -> Path:
        """The photo of `scenes` that has the most faces, or else a portrait."""
        with (data_folder() / "scenes" / "faces.csv").open() as table:
            [(busiest, _)] = Counter(row[0] for row in csv.reader(table)).most_common(1)
        return self._size(self.photo, data_folder() / "scenes" / busiest)

    @cached_property
    def faces(self) -> list[DetectedFace]:
        return facerec.detect(self.scene)

    @cached_property
    def y(self) -> np.ndarray:
        return np.arange(self._size(100, 10_000)) // 5

    @cached_property
    def x(self) -> np.ndarray:
        centres = self._random.normal(size=(self.y[-1] + 1, 128))
        return (centres[self.y] + self._random.normal(size=(len(self.y), 128))).astype(np.float32)

    @_file("vectors.npz")
    def vectors(self, path: Path) -> None:
        np.savez(path, vectors=self.x, labels=self.y, site=np.arange(len(self.y)) % 200)

    @_file("few vectors.npz")
    def few(self, path: Path) -> None:
        kept = np.s_[: self._size(100, 1000)]
        np.savez(path, vectors=self.x[kept], labels=self.y[kept])

    @_file("pairs.txt")
    def pairs(self, path: Path) -> None:
        people = self.y[-1] + 1
        lines = (f"{p} 1 {n}\n{p} 1 {(p + n) % people} 2\n" for p in range(people) for n in (2, 3))
        path.write_text("".join(lines))

    @cached_property
    def scores(self) -> np.ndarray:
        return self._random.normal(size=(len(self.y), self.y[-1] + 1)).astype(np.float32)

    @cached_property
    def trials(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Two methods' hits, and the people."""
        size = self._size(100, 1_000_000)
        return *(self._random.random((2, size)) < 0.9), np.arange(size) // 10

    @_file("listed")
    def tree(self, path: Path) -> None:
        for number in range(self._size(100, 100_000)):
            (path / f"person {number // 5}").mkdir(parents=True, exist_ok=True)
            (path / f"person {number // 5}" / f"{number}.jpg").touch()

    @_file("listed.csv")
    def manifest(self, path: Path) -> None:
        files = (file.relative_to(self.folder) for file in sorted(self.tree.rglob("*.jpg")))
        path.write_text("path,name,site\n" + "".join(f"{f},{f.parent.name},a\n" for f in files))

    @cached_property
    def sound(self) -> np.ndarray:
        time = np.arange(self._size(800, 8_640_000)) / 48_000
        return np.sin(2000 * time + 300 * time**2) / 2 + self._random.normal(0, 0.05, len(time))

    @cached_property
    def short(self) -> np.ndarray:
        return self.sound[: self._size(64, 4096)]

    @_file("sound.wav")
    def wav(self, path: Path) -> None:
        soundfile.write(path, self.sound, 48_000)

    @_file("tall.csv")
    def tall(self, path: Path) -> None:
        rows = np.c_[np.arange(len(self.sound)) / 1000, self.sound][:1_000_000]
        np.savetxt(path, rows, "%.4f", ",", header="time,volts", comments="")

    @cached_property
    def tones(self) -> tuple[np.ndarray, np.ndarray]:
        labels = np.arange(self._size(40, 2000)) % self._size(2, 50)
        phases = np.outer(0.2 + labels / 20, np.arange(128)) + np.arange(len(labels))[:, None]
        return np.sin(phases) + self._random.normal(size=phases.shape), labels

    @_file("tones.csv")
    def table(self, path: Path) -> None:
        np.savetxt(path, np.c_[self.tones[::-1]], "%.4g", ",")

    @_file("sounds")
    def sounds(self, path: Path) -> None:
        """The same tones as files, of unequal lengths."""
        for number, (tone, label) in enumerate(zip(*self.tones, strict=True)):
            (path / str(label)).mkdir(parents=True, exist_ok=True)
            soundfile.write(path / f"{label}/{number}.wav", tone[number % 32 :] / 8, 8000)

    @_file("wide.csv")
    def wide(self, path: Path) -> None:
        np.savetxt(path, self.sound[:2_000_000].reshape(20, -1), "%.4f", ",")

    @_file("tones.npz")
    def model(self, path: Path) -> None:
        signal.TFDClassifier().fit(*self.tones).save(path)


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
