"""Tell whether two photos show the same person."""

import os
from dataclasses import dataclass

import numpy as np

from facerec.errors import InputError
from facerec.imaging.descriptors.base import Descriptor
from facerec.imaging.load import ImageInput, open_photo
from facerec.recognizer.calibration import DEFAULT_FAR, check_far
from facerec.recognizer.recognizer import ModelInput, Recognizer
from facerec.recognizer.settings import DEFAULT_FEATURES, Settings
from facerec.types import NetworkFolder


@dataclass(frozen=True)
class Verdict:
    """`same` is whether `score` reached `threshold`. It is also the verdict's truth value."""

    same: bool
    score: float
    threshold: float

    def __bool__(self) -> bool:
        return self.same


def verify(
    first: ImageInput,
    second: ImageInput,
    *,
    far: float = DEFAULT_FAR,
    threshold: float | None = None,
    features: str = DEFAULT_FEATURES,
    detector: str = "haar",
    faces: str = "auto",
    model: ModelInput = None,
    models: NetworkFolder = None,
    descriptor: Descriptor | None = None,
) -> Verdict:
    """Compare the subjects of two photos, as a gallery that held only one of them would.

    At most a share `far` of pairs of different people pass. Raises InputError, naming the photo,
    if one cannot be read or has no clear subject.
    """
    check_far(far)
    settings = Settings(features=features, detector=detector, faces=faces)
    images = first, second
    recognizer = Recognizer.create(
        settings, images, model=model, models=models, descriptor=descriptor
    )
    crops = []
    for place, image in zip(("the first image", "the second image"), images, strict=True):
        try:
            crops.append(recognizer.subject(open_photo(image)).crop)
        except InputError as error:
            name = image if isinstance(image, str | os.PathLike) else place
            raise type(error)(f"{name}: {error}") from None
    vectors = recognizer.embed(crops)
    matcher = recognizer.match(vectors[:1], np.zeros(1, np.intp))
    (decision,) = matcher.decide(vectors[1:], far=far, threshold=threshold)
    return Verdict(decision.person is not None, decision.score, decision.threshold)
