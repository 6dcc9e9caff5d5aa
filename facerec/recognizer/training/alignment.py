"""Learn an aligner from unlabelled photos: no landmarks, only a detector's boxes.

A detector's errors average out. A regression that learns to undo random moves of its boxes so
learns where a typical face sits, and applying it to the boxes themselves removes much of their
error. A few rounds of that bring all the faces into register.
"""

from collections.abc import Sequence

import numpy as np

from facerec.imaging.detectors.align import STAGE_VIEWS, Aligner, descend, histograms, working_patch
from facerec.imaging.detectors.cascade import WINDOW, propose
from facerec.imaging.detectors.subject import choose_subject
from facerec.imaging.geometry import Frame, Pose, grey, rescaled, surroundings
from facerec.imaging.load import Photo
from facerec.types import Floats, Pixels

Example = tuple[Pixels, Pose]

# Typical errors of a box: in log width, tilt, and place across and down.
_BOX_ERRORS = np.array([0.11, 0.18, 0.06, 0.06])
# Each round's share of those errors, and the stage whose view it uses.
_ROUNDS = ((1.0, 0), (1.0, 0), (0.8, 1), (0.7, 1), (0.6, 2), (0.5, 2), (0.4, 2), (0.4, 2))
_RIDGE = 0.3
_TIGHT_SHARE = 0.15
_PHOTO_SIDE = 320
_SURE_VOTES = 2


def detected_example(photo: Photo) -> Example:
    """A small grey copy of a photo, and the cascade's own box on its subject."""
    image = grey(photo.pixels(_PHOTO_SIDE))
    image = rescaled(image, min(_PHOTO_SIDE / max(image.shape), 1))
    places = propose(image, max(min(image.shape) / 6, WINDOW), 1.15)
    sure = [pose for pose, votes in places if votes >= _SURE_VOTES]
    return image, choose_subject(sure, (image.shape[1], image.shape[0]))


def learn_aligner(photos: Sequence[Example]) -> Aligner:
    """Learn from grey photos, each with the detector's box on one face."""
    random = np.random.default_rng(0)
    faces = _registered([working_patch(*photo) for photo in photos], random)
    faces += [_mirrored(face) for face in faces]
    faces += [_cut_tight(face, random) for face in faces if random.random() < _TIGHT_SHARE]
    faces *= 2

    poses, steps = _disturbed(faces, 1.2, random), []
    for view in STAGE_VIEWS:
        step, poses = _regress(faces, poses, view)
        steps.append(step)
    cascade = np.stack(steps)

    others = [working_patch(*place) for photo in photos for place in _non_faces(*photo, random)]
    others = [(patch, descend(patch, pose, cascade)) for patch, pose in others]
    found = [(patch, pose) for (patch, _), pose in zip(faces, poses, strict=True)]
    return Aligner(cascade, _separate(found[: len(found) // 2], others))


def _registered(faces: list[Example], random: np.random.Generator) -> list[Example]:
    for share, stage in _ROUNDS:
        view = STAGE_VIEWS[stage]
        both = faces + [_mirrored(face) for face in faces]
        step, _ = _regress(both, _disturbed(both, share, random), view)
        own, mirrored = np.split(_describe(both, view) @ step, 2)
        moves = (own + mirrored * [1, -1, -1, 1]) / 2
        moves -= moves.mean(axis=0)  # so that the faces do not drift together
        faces = [(patch, pose.moved(*m)) for (patch, pose), m in zip(faces, moves, strict=True)]
    return faces


def _regress(faces: list[Example], poses: list[Pose], view: Frame) -> tuple[Floats, list[Pose]]:
    """Learn to move these poses to the faces' own, and return where that takes them."""
    pairs = list(zip(faces, poses, strict=True))
    features = _describe([(patch, pose) for (patch, _), pose in pairs], view)
    step = _ridge(features, np.array([pose.move_to(true) for (_, true), pose in pairs], np.float32))
    return step, [pose.moved(*m) for pose, m in zip(poses, (features @ step).tolist(), strict=True)]


def _separate(faces: list[Example], others: list[Example]) -> Floats:
    """Fit a linear support vector machine, by least squares on the examples inside its margin."""
    features = _describe(faces + others, STAGE_VIEWS[-1])
    labels = np.repeat(np.array([1, -1], np.float32), [len(faces), len(others)])
    weights = _ridge(features, labels)
    for _ in range(6):
        inside = labels * (features @ weights) < 1
        weights = _ridge(features[inside], labels[inside], len(labels) / inside.sum() / 8)
    return weights


def _ridge(features: Floats, targets: Floats, strength: float = _RIDGE) -> Floats:
    products = (features.T @ features).astype(np.float64)
    penalised = np.arange(len(products) - 1)  # not the intercept
    products[penalised, penalised] += strength * len(features) * features[:2000].var(axis=0).mean()
    return np.linalg.solve(products, features.T @ targets).astype(np.float32)


def _describe(examples: list[Example], view: Frame) -> Floats:
    return np.stack([histograms(patch, pose, view) for patch, pose in examples])


def _disturbed(faces: list[Example], share: float, random: np.random.Generator) -> list[Pose]:
    return [pose.moved(*random.normal(0, share * _BOX_ERRORS)) for _, pose in faces]


def _mirrored(face: Example) -> Example:
    patch, pose = face
    return np.ascontiguousarray(patch[:, ::-1]), pose.mirrored(patch.shape[1])


def _cut_tight(face: Example, random: np.random.Generator) -> Example:
    """The face without its surroundings, as cropped data sets have it."""
    patch, pose = face
    window = pose.moved(0, 0, 0, 0.06)
    tight, inside = surroundings(patch, window, random.uniform(0.3, 0.5), np.inf)
    return tight, pose.shifted(inside.centre - window.centre)


def _non_faces(photo: Pixels, face: Pose, random: np.random.Generator) -> list[Example]:
    """Places that hold no upright face: parts of this one, and hits on the overturned photo."""
    part = face.moved(random.uniform(-1.2, -0.7), 0, *random.uniform(-0.4, 0.4, 2))
    overturned = np.ascontiguousarray(np.rot90(photo, int(random.integers(1, 4))))
    anywhere = complex(*(random.uniform(0.2, 0.8, 2) * overturned.shape[::-1]))
    places = [pose for pose, _ in propose(overturned, face.width / 4, 1.3)]
    places.append(Pose(anywhere, face.span * random.uniform(0.3, 1.5)))
    return [(photo, part), *((overturned, place) for place in places)]
