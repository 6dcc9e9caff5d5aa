import cv2
import numpy as np
import pytest


def read_crops(folder):
    paths = sorted(path for path in folder.glob("*/*") if path.suffix in {".png", ".pgm", ".jpg"})
    images = np.array([cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in paths])
    return images, np.array([path.parent.name for path in paths])


@pytest.fixture(scope="session")
def faces(sample):
    """The bundled sample at a quarter of its size: uint8 images and their people's names."""
    images, names = read_crops(sample)
    return np.ascontiguousarray(images[:, ::4, ::4]), names


@pytest.fixture(scope="session")
def orl(data):
    return read_crops(data / "orl")


@pytest.fixture(scope="session")
def yale(data):
    return read_crops(data / "yaleb/enroll"), read_crops(data / "yaleb/probe")


@pytest.fixture
def random():
    return np.random.default_rng(0)
