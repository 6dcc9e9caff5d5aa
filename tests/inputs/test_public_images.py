"""Public test images, against OpenCV's decoders and against copies in other formats."""

import cv2
import numpy as np

from facerec.imaging.load import open_photo
from facerec.sources import iter_samples

# OpenCV leaves these as they are stored.
UPRIGHT = {
    "hopper_orientation_6.webp": lambda stored: np.rot90(stored, -1),
    "rot1mir0.avif": lambda stored: stored.swapaxes(0, 1),
}
TEN_BIT = ("16bit.cropped.tif", "16bit.MM.cropped.tif")


def by_opencv(path):
    values = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
    if path.suffix == ".jpg":
        values = cv2.imread(str(path))
    levels = np.atleast_3d(values) / (1023 if path.name in TEN_BIT else np.iinfo(values.dtype).max)
    if levels.shape[2] == 4:
        levels = levels[..., :3] * levels[..., 3:] + 1 - levels[..., 3:]
    return UPRIGHT.get(path.name, np.asarray)(255 * levels[..., ::-1])


def test_all_agree_with_opencv(data):
    paths = [sample.image for sample in iter_samples(data / "formats")]
    assert len(paths) == sum("LICENSE" not in path.name for path in data.glob("formats/*/*"))
    wrong = []
    for path in paths:
        photo = open_photo(path)
        pixels = np.atleast_3d(photo.pixels())
        assert pixels.shape[1::-1] == photo.size
        if path.suffix not in (".heic", ".heif") and np.abs(pixels - by_opencv(path)).max() > 2.5:
            wrong.append(path.name)
    assert wrong == []


def test_ten_bit_heic_agrees_with_its_source_image(data):
    folder = data / "formats" / "heic"
    pixels = open_photo(folder / "RGB_10__128x128.heif").pixels()
    assert np.abs(pixels - by_opencv(folder / "RGB_16__128x128.png")).mean() < 2


def test_an_iphones_photo_is_turned_once(data):
    # Its container and its EXIF both ask for the same quarter turn. The arrow points up.
    grey = open_photo(data / "formats" / "heic" / "arrow.heic").pixels()[..., 1]
    assert grey.shape == (4032, 3024)
    rows, columns = np.nonzero(grey[:, 100:-100] < 50)
    top, bottom = np.quantile(rows, [0.02, 0.95])
    assert np.ptp(columns[rows < top]) < np.ptp(columns[rows > bottom]) / 2
