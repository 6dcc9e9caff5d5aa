import numpy as np
import pytest
from PIL import Image

from facerec.imaging.load import open_photo
from facerec.recognizer import Recognizer, Settings


@pytest.fixture(scope="session")
def portraits(sample):
    """Each person's ten images."""
    folders = sorted(folder for folder in sample.iterdir() if folder.is_dir())
    return [[Image.open(path).copy() for path in sorted(f.glob("*.png"))] for f in folders]


@pytest.fixture(scope="session")
def for_photos():
    return Recognizer.create(Settings(faces="detect"), [])


@pytest.fixture(scope="session")
def for_crops(portraits):
    return Recognizer.create(Settings(faces="cropped"), [images[0] for images in portraits])


@pytest.fixture(scope="session")
def embedded(for_photos, portraits):
    """The sample's vectors, (people, images, dimensions)."""
    crops = [for_photos.subject(open_photo(i)).crop for images in portraits for i in images]
    return for_photos.embed(crops).reshape(len(portraits), 10, -1)


@pytest.fixture(scope="session")
def scene():
    """Pastes (image, x, y, scale) on a plain wall."""

    def paste(size, *placed):
        wall = Image.new("L", size, 45)
        for image, x, y, scale in placed:
            wall.paste(image.resize(np.rint(np.multiply(image.size, scale)).astype(int)), (x, y))
        return wall

    return paste
