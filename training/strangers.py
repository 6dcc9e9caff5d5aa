"""The faces from which the bundled models learn how strangers score.

No face is both in the cohort and among those that are scored against it, and the descriptor network
has seen no WIDER photo that measures a shared camera.
"""

import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.strangers import half_of
from facerec.imaging.detectors.bundled import BundledDetector
from facerec.imaging.geometry import CROP, coloured
from facerec.imaging.landmarks import pose_of
from facerec.imaging.load import open_photo
from facerec.imaging.pyramid import cut
from facerec.recognizer.locator import Locator
from facerec.recognizer.training.poor_faces import poor_copy
from facerec.types import Pixels
from training.photos import LabelledPhoto

# How many faces each source gives to the cohort as they are, and how many in poor conditions.
_COHORT = {"wider": (3000, 1200), "unlabelled": (2400, 2400), "cfp": (1300, 400)}
_NARROWEST_FACE = 20


class Stranger(NamedTuple):
    """`part` is "cohort", "apart" for people who share nothing, "together" for those of one photo,
    or "named" for several photos of each. `source` is the photo or, if named, the person.
    """

    part: str
    origin: str
    source: str
    crop: Pixels


def strangers(photos: Sequence[LabelledPhoto], children: Path) -> Iterator[Stranger]:
    random = np.random.default_rng(0)

    def crop(photo: LabelledPhoto, face: np.void) -> Pixels:
        return cut(photo.levels, CROP, pose_of(face["landmarks"]))

    pools: dict[str, list[tuple[LabelledPhoto, np.void]]] = {source: [] for source in _COHORT}
    for photo in photos:
        # Each of LFW's photos among the unlabelled ones is of another person.
        is_apart = photo.name.startswith("lfw") and zlib.crc32(photo.name.encode()) % 3 > 0
        for face in photo.faces if photo.source == "wider" else photo.faces[:1]:
            if np.isnan(face["landmarks"][0]) or face["size"].real < _NARROWEST_FACE:
                continue
            if is_apart or (photo.source == "wider" and photo.is_held_out):
                part = "apart" if is_apart else "together"
                yield Stranger(part, photo.source, photo.name, crop(photo, face))
            elif photo.source == "cfp" and photo.is_held_out:
                if "frontal" in photo.name:
                    yield Stranger("named", photo.source, str(photo.person), crop(photo, face))
            elif photo.source in pools:
                pools[photo.source].append((photo, face))
    for source, (plain, poor) in _COHORT.items():
        for number, index in enumerate(random.permutation(len(pools[source]))[: plain + poor]):
            photo, face = pools[source][index]
            pixels = crop(photo, face) if number < plain else poor_copy(crop(photo, face), random)
            yield Stranger("cohort", "general", photo.name, pixels)

    # Each half of FG-NET's people can be taken out of the cohort, to be measured against the rest.
    locator = Locator(BundledDetector())
    for path in sorted(children.glob("*/*.jpg")):
        for face in locator.locate(open_photo(path))[:1]:
            for pixels in face.crop, poor_copy(face.crop, random):
                origin = f"fgnet {half_of(path.parent.name)}"
                yield Stranger("cohort", origin, path.name, coloured(pixels))
