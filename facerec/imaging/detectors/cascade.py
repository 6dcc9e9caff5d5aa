"""Propose places that may hold a face, with OpenCV's Viola-Jones cascade."""

import cmath
import math
from pathlib import Path

import cv2
import numpy as np

from facerec.errors import ModelError
from facerec.imaging.geometry import Frame, Pose, rescaled
from facerec.types import Pixels

Band = tuple[float, float]

WINDOW = 20
_ANY: Band = (1, 1000)
_FRONTAL, _PROFILE = "haarcascade_frontalface_alt2.xml", "haarcascade_profileface.xml"
# A classifier keeps the image that it is scanning, so each is used by one thread at a time.
_idle: dict[str, list["cv2.CascadeClassifier"]] = {_FRONTAL: [], _PROFILE: []}


def propose(
    image: Pixels,
    smallest: float,
    step: float,
    *,
    tilt: float = 0,
    margin: float = 0,
    band: Band = _ANY,
) -> list[tuple[Pose, int]]:
    """Return places in a grey image, each with the number of windows that fired there.

    Faces are sought from `smallest` pixels up, in sizes `step` times apart, tilted by `tilt`
    degrees. `margin`, a share of the shorter side, lets them reach over the image's edge.
    `band` keeps to some sizes, as multiples of `smallest`.
    """
    factor = WINDOW / smallest
    scanned = rescaled(image, factor)
    middle = complex(*scanned.shape[::-1]) / 2
    turn, offset = cmath.rect(1, math.radians(tilt)), 0
    if tilt or margin:
        offset = round(margin * min(scanned.shape))
        width, height = (side + 2 * offset for side in scanned.shape[::-1])
        scanned = Frame.centred(width, height, 1).cut(scanned, Pose(middle, turn))
    places = []
    for pose, votes in _scan(_FRONTAL, scanned, step, band):
        centre = middle + turn * (pose.centre - middle - offset * (1 + 1j))
        places.append((Pose(centre, pose.span * turn).scaled(1 / factor), votes))
    return places


def propose_profiles(image: Pixels, smallest: float, step: float) -> list[tuple[Pose, int]]:
    """The same for heads that are turned aside. The cascade knows one side, so it scans twice."""
    factor = WINDOW / smallest
    scanned = rescaled(image, factor)
    mirrored = _scan(_PROFILE, np.ascontiguousarray(scanned[:, ::-1]), step)
    places = _scan(_PROFILE, scanned, step) + [
        (p.mirrored(scanned.shape[1]), v) for p, v in mirrored
    ]
    return [(pose.scaled(1 / factor), votes) for pose, votes in places]


def _scan(cascade: str, image: Pixels, step: float, band: Band = _ANY) -> list[tuple[Pose, int]]:
    try:
        classifier = _idle[cascade].pop()
    except IndexError:
        classifier = cv2.CascadeClassifier(str(_cascade_file(cascade)))
    least, most = (round(WINDOW * multiple) for multiple in band)
    boxes = classifier.detectMultiScale(image, step, 0, minSize=(least,) * 2, maxSize=(most,) * 2)
    _idle[cascade].append(classifier)
    # OpenCV's threads return the windows in any order.
    return _grouped([Pose.of_box(*box) for box in sorted(tuple(map(int, box)) for box in boxes)])


def _grouped(windows: list[Pose]) -> list[tuple[Pose, int]]:
    """Average the windows that fired on one spot. OpenCV's own grouping drops the lone ones."""
    groups: list[tuple[Pose, int]] = []
    for window in windows:
        for index, (mean, votes) in enumerate(groups):
            near = abs(window.centre - mean.centre) < 0.25 * mean.width
            if near and 0.6 < window.width / mean.width < 1.67:
                share = 1 / (votes + 1)
                centre = mean.centre + share * (window.centre - mean.centre)
                groups[index] = (
                    Pose(centre, mean.span + share * (window.span - mean.span)),
                    votes + 1,
                )
                break
        else:
            groups.append((window, 1))
    return groups


def require_cascades() -> None:
    """Refuse to go on with an OpenCV that lacks what detection and alignment need."""
    _cascade_file(_FRONTAL)


def _cascade_file(name: str) -> Path:
    path = Path(cv2.__file__).parent / "data" / name
    if not (hasattr(cv2, "CascadeClassifier") and hasattr(cv2, "HOGDescriptor") and path.is_file()):
        raise ModelError(
            f"this OpenCV ({cv2.__version__}) has no Haar face detector, so another OpenCV package "
            "has overwritten opencv-contrib-python-headless: uninstall every opencv-* package, "
            "then install that one again"
        )
    return path
