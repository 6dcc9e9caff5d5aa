"""Choose the face that a photo is of."""

import math

from facerec.errors import NoSubjectError
from facerec.imaging.detectors.base import Detection

_CLEAR_LEAD = 1.5


def choose_subject(faces: list[Detection], size: tuple[int, int]) -> Detection:
    """The face that is clearly the largest and most central."""
    if not faces:
        raise NoSubjectError("no face found")
    middle = complex(*size) / 2

    def prominence(face: Detection) -> float:
        offset = face.centre - middle
        return face.square.width * math.exp(
            -2.5 * math.hypot(offset.real / size[0], offset.imag / size[1])
        )

    best, *others = sorted(faces, key=prominence, reverse=True)
    if others and prominence(best) < _CLEAR_LEAD * prominence(others[0]):
        raise NoSubjectError(f"{len(faces)} faces, and none is clearly the subject; crop the photo")
    # Next to a subject who looks away, the only face found may be a neighbour's, half out of frame.
    aside = abs(best.centre.real - middle.real)
    if aside > 0.25 * size[0] and aside + best.square.width / 2 > 0.49 * size[0]:
        raise NoSubjectError("the only clear face is cut off at the side, like a bystander's")
    return best
