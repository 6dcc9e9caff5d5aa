import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facerec.imaging.geometry import Frame, Pose, recut


def test_cutting_an_upright_box_is_slicing():
    image = np.random.default_rng(0).integers(0, 256, (50, 60), dtype=np.uint8)
    cut = Frame.centred(20, 20, 20).cut(image, Pose.of_box(7, 11, 20, 20))
    assert np.array_equal(cut, image[11:31, 7:27])


def test_a_quarter_turn_is_rot90():
    image = np.random.default_rng(0).integers(0, 256, (20, 20), dtype=np.uint8)
    assert np.array_equal(
        Frame.centred(20, 20, 20).cut(image, Pose(10 + 10j, 20j)), np.rot90(image)
    )


@given(st.integers(60, 240), st.integers(60, 140), st.floats(12, 60))
def test_a_face_of_any_size_is_recut_into_its_place(x, y, width):
    image = np.zeros((200, 300), np.uint8)
    image[y - 8 : y + 8, x - 8 : x + 8] = 255
    frame = Frame((64, 64), Pose(30 + 34j, width))
    patch = recut(image, Pose(complex(x, y), 50), frame)
    rows, columns = np.indices(patch.shape) + 0.5
    assert abs(np.average(columns + 1j * rows, weights=patch) - frame.face.centre) < 0.2
    assert patch.sum() / 255 == pytest.approx((16 * width / 50) ** 2, rel=0.06)


@given(st.floats(8, 240), st.floats(-3.2, 3.2), st.complex_numbers(max_magnitude=20))
def test_recutting_reaches_every_corner_of_the_frame(width, tilt, offset):
    """On a slope, each pixel's value tells where it was taken from."""
    frame = Frame((48, 64), Pose(24 + 32j + offset, 40 * np.exp(0.2j)))
    face = Pose(700 + 700j, width * np.exp(1j * tilt))
    rows, columns = np.indices((1400, 1400), np.float32) + 0.5
    taken = recut(np.dstack([columns, rows]), face, frame) @ [1, 1j]
    down, across = np.indices((64, 48)) + 0.5
    expected = face.centre + (across + 1j * down - frame.face.centre) * face.span / frame.face.span
    assert np.abs(taken - expected).max() < 0.25 * max(width / 40, 1)


def test_a_box_stays_inside_the_image():
    assert Pose(5 + 95j, 40).box((200, 100)) == (0, 75, 25, 25)
