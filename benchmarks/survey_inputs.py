"""The small and the large inputs of `benchmarks.survey`."""

import csv
import os
import shutil
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

import numpy as np
import soundfile

import facerec
from benchmarks.collection import grow
from benchmarks.harness import FACEREC, Command, data_folder
from benchmarks.scale import fill
from benchmarks.server import Server, serving
from facerec import Gallery, Index, signal, sources
from facerec.faces import DetectedFace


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
        self.known = data_folder() / "lfw" / "enroll"
        self.strangers = data_folder() / "lfw" / "strangers"
        self._new_photos = iter(sorted(self.strangers.rglob("*.jpg")))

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
