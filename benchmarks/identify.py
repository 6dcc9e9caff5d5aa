"""Identification against OpenCV's LBPH and face_recognition, and from a cold start."""

import json
import subprocess
import sys
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from PIL import Image
from sklearn.datasets import load_sample_image

from benchmarks.harness import (
    FACEREC,
    Call,
    Command,
    Comparison,
    Peer,
    data_folder,
    require_cv2_face,
)
from benchmarks.peers import opencv_lbph
from facerec import Gallery

_LFW_MIDDLE = 125
_CLIP_SECONDS = 10


def comparisons() -> Iterator[Comparison]:
    require_cv2_face()
    lfw = data_folder() / "lfw"
    with TemporaryDirectory() as scratch:

        @cache
        def enrolled(*command: str) -> Path:
            """Each gallery is built when a comparison first needs it, outside the timing."""
            gallery = Path(scratch) / f"{abs(hash(command))}.npz"
            subprocess.run([*command, gallery, lfw / "enroll"], capture_output=True, check=False)
            return gallery

        def ours(source: Path, *options: str) -> Command:
            gallery = enrolled(*FACEREC, "enroll", *options)
            name = " ".join(["facerec identify", *options[1:]])
            return Command(name, [*FACEREC, "identify", gallery, source, "--json"])

        def script(name: str, title: str, source: Path) -> Command:
            command = sys.executable, str(Path(__file__).parent / "peers" / name)
            gallery = enrolled(*command, "enroll")
            return Command(title, [*command, "identify", gallery, source], blas=("opencv",))

        one = next((lfw / "probe").rglob("*.jpg"))
        imports = Command("the imports alone", [sys.executable, "-c", "import numpy,cv2,PIL.Image"])
        yield Comparison("Cold start: one photo", ours(one), [Peer(imports, None, target=0.5)])

        large = _twelve_megapixels(lfw, Path(scratch) / "large.jpg")
        gallery = Gallery(enrolled(*FACEREC, "enroll"))
        lbph = opencv_lbph.Recogniser(enrolled(sys.executable, opencv_lbph.__file__, "enroll"))

        def lbph_call(name: str, **options: int) -> Call:
            return Call(name, lambda: len(lbph.identify(large, **options)), blas=("opencv",))

        yield Comparison(
            "One 12-megapixel photo of 6 people, in a running program",
            Call("Gallery.identify", lambda: len(gallery.identify(large))),
            [
                Peer(lbph_call("Haar + LBPH"), None, target=5),
                Peer(lbph_call("the same, default arguments", tuned=False), None),
                Peer(
                    lbph_call("the same, decoded at 1/4", reduction=cv2.IMREAD_REDUCED_GRAYSCALE_4),
                    None,
                ),
            ],
            describe=lambda faces: f"{faces} faces",
        )
        yield Comparison(
            "One 12-megapixel photo of 6 people, whole process",
            ours(large),
            [Peer(script("opencv_lbph.py", "Haar + LBPH", large), None, target=5)],
        )

        clip = _clip(lfw, Path(scratch) / "clip.mp4")
        playing = Command(
            "its playing time", [sys.executable, "-Sc", f"import time; time.sleep({_CLIP_SECONDS})"]
        )
        yield Comparison(
            "A 720p clip of 4 moving faces",
            ours(clip),
            [Peer(playing, None, target=1)],
            lambda answer: f"{len(answer.splitlines())} rows",
        )

        probe, title = lfw / "probe", "LFW probes with 395 photos enrolled, whole process"
        peer = Peer(script("opencv_lbph.py", "Haar + LBPH", probe), _same_faces, target=3)
        yield Comparison(f"{title}, against OpenCV", ours(probe), [peer], _ranked_first)
        if find_spec("face_recognition"):
            theirs = script("dlib_identify.py", "face_recognition", probe)
            for options, target in ((), 10), (("--features", "dlib"), 2):
                peers = [Peer(theirs, _same_faces, target)]
                yield Comparison(
                    f"{title}, against dlib", ours(probe, *options), peers, _ranked_first
                )


def _twelve_megapixels(lfw: Path, path: Path) -> Path:
    """Six real photos side by side, with a sensor's noise, so that it weighs as a phone's does."""
    wall = Image.new("RGB", (4000, 3000))
    for place, photo in enumerate(sorted((lfw / "probe").glob("*/*_0006.jpg"))[:6]):
        wall.paste(Image.open(photo).resize((1334, 1500)), (place % 3 * 1333, place // 3 * 1500))
    noise = np.random.default_rng(0).normal(0, 3, (3000, 4000, 1))
    Image.fromarray(np.clip(wall + noise, 0, 255).astype(np.uint8)).save(path, quality=92)
    return path


def _clip(lfw: Path, path: Path) -> Path:
    """Photos that drift over a landscape, at 30 frames a second."""
    landscape = cv2.resize(load_sample_image("china.jpg")[..., ::-1], (1280, 720))
    photos = [cv2.imread(str(p)) for p in sorted((lfw / "probe").glob("*/*_0006.jpg"))[:4]]
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), 30, (1280, 720))
    for tick in range(30 * _CLIP_SECONDS):
        frame = landscape.copy()
        for place, photo in enumerate(photos):
            x, y = 40 + 310 * place, round(235 + 200 * np.sin(tick / 40 + place))
            frame[y : y + 250, x : x + 250] = photo
        writer.write(frame)
    writer.release()
    return path


def _subjects(answer: str) -> dict[Path, str]:
    """The first candidate for the face that covers the middle of each photo."""
    subjects = {}
    for row in map(json.loads, answer.splitlines()):
        x, y, width, height = row["box"] or (0, 0, 0, 0)
        if x < _LFW_MIDDLE < x + width and y < _LFW_MIDDLE < y + height:
            subjects.setdefault(Path(row["path"]), row.get("candidates", [row])[0]["name"])
    return subjects


def _same_faces(ours: str, theirs: str) -> bool:
    """The tools differ in whom they get right, but must have looked at the same faces."""
    found = _subjects(theirs).keys()
    return len(found & _subjects(ours).keys()) >= 0.98 * len(found) > 0


def _ranked_first(answer: str) -> str:
    right = sum(path.parent.name == name for path, name in _subjects(answer).items())
    return f"{right / len(list((data_folder() / 'lfw' / 'probe').rglob('*.jpg'))):.1%} ranked first"
