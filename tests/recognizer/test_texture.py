import cv2
import numpy as np
import pytest

from facerec.imaging.descriptors import texture
from facerec.imaging.descriptors.texture import Texture
from facerec.imaging.load import open_photo


def grating(wavelength, angle):
    rows, columns = np.indices((texture.HEIGHT, texture.WIDTH))
    phase = 2 * np.pi * (columns * np.cos(angle) + rows * np.sin(angle)) / wavelength
    return np.cos(phase).astype(np.float32)


@pytest.mark.parametrize("scale, wavelength", [(0, 3), (1, 4.5), (2, 7), (3, 11)])
@pytest.mark.parametrize("turn", range(4))
def test_a_grating_excites_its_own_filter(scale, wavelength, turn):
    angle = (turn + 0.5) * np.pi / 8
    for side, direction in enumerate([angle, np.pi - angle]):
        cell = texture.gabor_cells(grating(wavelength, direction))[..., 10, 8]
        assert np.unravel_index(cell.argmax(), cell.shape) == (side, 4 * scale + turn)


@pytest.mark.parametrize("cells", [texture.gabor_cells, texture.gradient_cells])
def test_folding_is_the_sum_with_the_mirrored_image(cells):
    levels = np.random.default_rng(0).normal(size=(80, 64)).astype(np.float32)
    mirrored = np.ascontiguousarray(levels[:, ::-1])
    expected = (cells(levels)[0] + cells(mirrored)[0]).ravel()
    assert texture.folded(cells(levels)) == pytest.approx(expected, abs=1e-3)


def test_light_matters_far_less_than_identity(for_photos, portraits):
    first, other = (for_photos.subject(open_photo(images[0])).crop for images in portraits[:2])
    side_lit = (first * np.linspace(0.25, 1, 128)).astype(np.uint8)
    darker = cv2.convertScaleAbs(first, alpha=0.4)
    own, *changed, stranger = Texture().describe([first, side_lit, darker, other])
    assert np.linalg.norm(changed - own, axis=1).max() < 0.4 * np.linalg.norm(stranger - own)


def test_a_blank_crop_has_finite_numbers():
    assert np.isfinite(Texture().describe([np.zeros((128, 128), np.uint8)])).all()
