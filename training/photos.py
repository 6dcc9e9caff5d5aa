"""The photos that a bundled network may learn from, decoded and labelled once.

python -m training.photos WORK --data FOLDER --wider FOLDER --yunet FILE
"""

import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import click
import cv2
import numpy as np
from tqdm import tqdm

from facerec.imaging.geometry import coloured
from facerec.imaging.load import open_photo
from facerec.imaging.pyramid import octaves
from facerec.types import Pixels
from training.labels import FACE, Labeller, wider_faces

# FG-NET is missing on purpose: its children measure the networks, and calibrate the thresholds.
PORTRAITS = {"lfw": "lfw/train", "cfp": "cfp/train", "unlabelled": "unlabelled"}
# One in this many of WIDER's photos and of the named people is kept for choosing settings.
_HELD_OUT = {"wider": 12, "lfw": 6, "cfp": 6}
_SHORTEST_SIDE = 24


@dataclass(frozen=True, eq=False)
class LabelledPhoto:
    """`levels` are RGB octaves. `faces` are rows of FACE; in a portrait, the subject is first."""

    source: str
    name: str
    levels: list[Pixels]
    faces: np.ndarray

    @property
    def person(self) -> str | None:
        return self.name.split("/")[0] if self.source in ("lfw", "cfp") else None

    @property
    def is_held_out(self) -> bool:
        every = _HELD_OUT.get(self.source)
        return bool(every) and zlib.crc32((self.person or self.name).encode()) % every == 0


def save(work: Path, photos: Iterable[LabelledPhoto]) -> None:
    """Pixels go into one flat file, which trainings that run together share in memory."""
    work.mkdir(parents=True, exist_ok=True)
    rows, faces = [], []
    with (work / "photos.raw").open("wb") as stream:
        for photo in photos:
            stream.writelines(level.tobytes() for level in photo.levels)
            shape = *photo.levels[0].shape[:2], len(photo.levels), len(photo.faces)
            rows.append((photo.source, photo.name, shape))
            faces.append(photo.faces)
    sources, names, shapes = zip(*rows, strict=True)
    np.savez(
        work / "photos.npz", source=sources, name=names, shape=shapes, faces=np.concatenate(faces)
    )


def save_faces(work: Path, photos: Iterable[LabelledPhoto]) -> None:
    """Store changed labels of the photos that `load` gave."""
    faces = np.concatenate([photo.faces for photo in photos])
    np.savez(work / "photos.npz", **dict(np.load(work / "photos.npz")) | {"faces": faces})


def load(work: Path) -> list[LabelledPhoto]:
    index = dict(np.load(work / "photos.npz"))
    pixels = np.asarray(np.memmap(work / "photos.raw", np.uint8, "r"))
    faces = np.split(index["faces"], np.cumsum(index["shape"][:, 3]))
    photos, place = [], 0
    for number, (height, width, depth, _) in enumerate(index["shape"].tolist()):
        levels = []
        for octave in range(depth):
            start, place = place, place + (height >> octave) * (width >> octave) * 3
            levels.append(pixels[start:place].reshape(height >> octave, -1, 3))
        source, name = str(index["source"][number]), str(index["name"][number])
        photos.append(LabelledPhoto(source, name, levels, faces[number]))
    return photos


def labelled(data: Path, wider: Path, label: Labeller) -> Iterator[LabelledPhoto]:
    boxes = wider_faces(wider / "wider_face_train.mat")
    folders = {source: data / folder for source, folder in PORTRAITS.items()}
    folders |= {"nobody": data / "nobody/train", "wider": wider / "WIDER_train/images"}
    for source, folder in folders.items():
        for path in tqdm(sorted(folder.rglob("*.jpg")), source, mininterval=10):
            levels = octaves(coloured(open_photo(path).pixels()), _SHORTEST_SIDE)
            faces = np.zeros(0, FACE)
            if source in PORTRAITS:
                faces = label.portrait(levels)
            elif source == "wider":
                faces = label.completed(levels[0], boxes[path.stem])
            if source not in PORTRAITS or faces["certain"][:1].any():
                yield LabelledPhoto(source, path.relative_to(folder).as_posix(), levels, faces)


_EXISTING = click.Path(exists=True, path_type=Path)


@click.command(help=__doc__)
@click.argument("work", type=click.Path(path_type=Path))
@click.option("--data", type=_EXISTING, required=True, envvar="FACEREC_DATA")
@click.option("--wider", type=_EXISTING, required=True)
@click.option("--yunet", type=_EXISTING, required=True)
def main(work: Path, data: Path, wider: Path, yunet: Path) -> None:
    cv2.setNumThreads(1)
    save(work, labelled(data, wider, Labeller(yunet)))


if __name__ == "__main__":
    main()
