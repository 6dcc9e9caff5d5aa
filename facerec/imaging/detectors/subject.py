"""Choose the face that a photo is of."""

import math

from facerec.errors import NoSubjectError
from facerec.imaging.geometry import Pose

_CLEAR_LEAD = 1.5


def choose_subject(poses: list[Pose], size: tuple[int, int]) -> Pose:
    """The face that is clearly the largest and most central."""
    if not poses:
        raise NoSubjectError("no face found")
    middle = complex(*size) / 2

    def prominence(pose: Pose) -> float:
        offset = pose.centre - middle
        return pose.width * math.exp(
            -2.5 * math.hypot(offset.real / size[0], offset.imag / size[1])
        )

    best, *others = sorted(poses, key=prominence, reverse=True)
    if others and prominence(best) < _CLEAR_LEAD * prominence(others[0]):
        raise NoSubjectError(f"{len(poses)} faces, and none is clearly the subject; crop the photo")
    # Next to a subject in profile, the only face found may be a neighbour's, half out of frame.
    aside = abs(best.centre.real - middle.real)
    if aside > 0.25 * size[0] and aside + best.width / 2 > 0.49 * size[0]:
        raise NoSubjectError("the only clear face is cut off at the side, like a bystander's")
    return best
