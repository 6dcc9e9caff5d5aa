"""Which faces `identify` finds, and how fast its detector is beside OpenCV's YuNet.

    python -m benchmarks.detection [DETECTOR]     the rates
    python -m benchmarks detection                the speed

FACEREC_MODELS may name a folder that holds YuNet's file.
"""

import csv
import os
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from PIL import Image

from benchmarks.boxes import Tally, tally
from benchmarks.harness import Call, Comparison, Peer, Skip, data_folder
from facerec import FacerecError, Gallery
from facerec.imaging.detectors.bundled import BundledDetector
from facerec.imaging.load import open_photo
from facerec.imaging.networks.weights import YUNET
from facerec.parallel import map_tasks
from facerec.sources import iter_samples
from facerec.types import Box
from facerec.video import identify_video

MODELS = os.environ.get("FACEREC_MODELS")
_TURNS = Image.Transpose.ROTATE_90, Image.Transpose.ROTATE_180, Image.Transpose.ROTATE_270


def scenes(data: Path) -> list[Path]:
    return sorted((data / "scenes").glob("*.jpg"))


def scene_tally(data: Path, found: Sequence[Sequence[Box]]) -> Tally:
    """`found` has the boxes in each of `scenes`."""
    labels = defaultdict(list)
    with (data / "scenes" / "faces.csv").open(newline="") as stream:
        for name, *numbers in list(csv.reader(stream))[1:]:
            labels[name].append(numbers)
    tables = (np.array(labels[path.name], float).reshape(-1, 5) for path in scenes(data))
    return tally((boxes, t[:, :4], t[:, 4] == 0) for boxes, t in zip(found, tables, strict=True))


def measure(data: Path, gallery: Gallery) -> Iterator[tuple[str, float]]:
    """Each figure, in percent or as a count, from a gallery of LFW's enrolled people."""

    def boxes(paths: Sequence[Path]) -> list[list[Box]]:
        return [[face.box for face in photo.faces] for photo in gallery.identify_many(paths)]

    large, small, false = scene_tally(data, boxes(scenes(data)))
    yield "scenes: faces from 40 pixels found", 100 * large
    yield "scenes: faces of 20 to 40 pixels found", 100 * small
    yield "scenes: false faces", false
    for folder in "nobody/test", "cfp/profile":
        found = boxes(sorted((data / folder).rglob("*.jpg")))
        yield f"{folder}: photos with a face", 100 * np.mean([bool(faces) for faces in found])

    probes = list(iter_samples(data / "lfw" / "probe"))
    for title, turns in ("upright", [None]), ("turned", _TURNS):
        images = (Image.open(probe.path) for probe in probes)
        turned = (
            i if turns[0] is None else i.transpose(turns[n % 3]) for n, i in enumerate(images)
        )
        firsts = []
        for probe, photo in zip(probes, gallery.identify_many(turned), strict=True):
            central = [
                f for f in photo.faces if all(0 < 125 - f.box[i] < f.box[i + 2] for i in (0, 1))
            ]
            firsts.append(bool(central) and central[0].candidates[0].name == probe.name)
        yield f"lfw/probe, {title}: ranked first", 100 * np.mean(firsts)
    clips = sorted((data / "clips").iterdir())
    yield "clips: appearances", sum(len(list(identify_video(gallery, clip))) for clip in clips)


def comparisons() -> Iterator[Comparison]:
    data = data_folder()
    try:
        path, _ = YUNET.read(MODELS)
    except FacerecError as error:
        raise Skip(str(error)) from None

    def ours(photo: Path) -> list[Box]:
        opened = open_photo(photo)
        return [face.box(opened.size) for face in BundledDetector().find(opened)]

    def theirs(photo: Path, network: cv2.FaceDetectorYN) -> list[Box]:
        image = cv2.imread(str(photo))
        network.setInputSize(image.shape[1::-1])
        rows = network.detect(image)[1]
        return [] if rows is None else rows[:, :4].tolist()

    def on_all_cores(photos: list[Path]) -> list[list[Box]]:
        network = cv2.FaceDetectorYN.create(str(path), "", (320, 320), 0.8)
        return [theirs(photo, network) for photo in photos]

    def describe(found: list[list[Box]]) -> str:
        return "found {:.1%} and {:.1%}, {} false".format(*scene_tally(data, found))

    photos = scenes(data)
    yield Comparison(
        "Decode and detect: the photos of scenes",
        Call("facerec", lambda: list(map_tasks(ours, photos))),
        [Peer(Call("FaceDetectorYN", lambda: on_all_cores(photos), blas=("opencv",)), None, 2)],
        describe,
    )


def main(detector: str | None = None) -> None:
    data = data_folder()
    with TemporaryDirectory() as folder:
        gallery = Gallery(Path(folder, "lfw.facerec"), detector=detector, models=MODELS)
        gallery.enroll_many(iter_samples(data / "lfw" / "enroll"), on_skip=print)
        for title, figure in measure(data, gallery):
            print(f"{title:<42}{figure:6.1f}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
