import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from video.clips import Actor, face, film

from facerec.imaging.detectors.bundled import BundledDetector
from facerec.imaging.load import open_photo
from facerec.video.anchor import Anchor

AT = 150, 60
shifts = st.tuples(st.floats(-2, 2), st.floats(-2, 2))


def still(picture, shift=(0, 0), turns=0, scale=1):
    [frame] = film([Actor(picture, 0, 1, np.add(AT, shift))], 1)
    return cv2.resize(np.rot90(frame, turns), None, fx=scale, fy=scale)


def anchored(image):
    [found] = BundledDetector().find(open_photo(image))
    return Anchor(image, found), found


@given(shifts, shifts, st.integers(0, 3), st.sampled_from([0.5, 1, 3]))
def test_a_face_that_has_only_moved_is_placed(sample, shift, surprise, turns, scale):
    picture, far = face(sample, "s5", 8), np.multiply(shift, 20)
    anchor, before = anchored(still(picture, (0, 0), turns, scale))
    moved, unforeseen = (complex(*each) * scale * (-1j) ** turns for each in (far, surprise))
    after = anchor.find(still(picture, far, turns, scale), before.centre + moved - unforeseen)
    assert np.abs(after.landmarks - before.landmarks - moved).max() < 0.01 * before.square.width


@pytest.mark.parametrize("other", [("s5", 3), ("s6", 8), ("s40", 1)])
def test_another_pose_or_person_is_left_to_the_detector(sample, other):
    anchor, before = anchored(still(face(sample, "s5", 8)))
    assert anchor.find(still(face(sample, *other)), before.centre) is None


def test_a_face_that_has_gone_is_not_found(sample):
    image = still(face(sample, "s5", 8))
    anchor, before = anchored(image)
    assert anchor.find(np.zeros_like(image), before.centre) is None
    assert anchor.find(image, before.centre + 100) is None
    assert anchor.find(image, -1000 - 1000j) is None
