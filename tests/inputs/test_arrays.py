import cv2
import numpy as np
import pytest
from scipy.io import savemat

from facerec.errors import InputError
from facerec.imaging.load import open_photo
from facerec.sources import load_dataset

IMAGES = np.random.default_rng(0).integers(0, 256, (3, 8, 8), dtype=np.uint8)
# Scaled by itself, this one would pass for an image from 0 to 1.
IMAGES[2] //= 128
ROWS = IMAGES.reshape(3, -1)
COLUMN_MAJOR = np.array([image.ravel(order="F") for image in IMAGES])
NAMES = ["Ada", "Zoë K", "Ada"]


def saved(path, arrays):
    if path.suffix == ".mat":
        savemat(path, arrays)
    else:
        np.savez(path, **arrays)
    return path


@pytest.mark.parametrize(("suffix", "arrays", "names"), [
    (".npz", {"images": IMAGES, "labels": NAMES}, NAMES),
    (".npz", {"X": ROWS / 255, "y": [0, 2, 0], "target_names": ["Ada", "Bob", "Zoë K"]}, NAMES),
    (".npz", {"data": ROWS * 1.0, "target": [1, 2, 1], "names": NAMES[:2]}, NAMES),
    (".npz", {"arr_0": IMAGES, "arr_1": [name.encode() for name in NAMES]}, NAMES),
    (".npz", {"fea": COLUMN_MAJOR, "gnd": [[1.0], [2.0], [1.0]]}, ["1", "2", "1"]),
    (".mat", {"fea": COLUMN_MAJOR * 1.0, "gnd": [[1.0], [2.0], [1.0]]}, ["1", "2", "1"]),
    (".mat", {"X": COLUMN_MAJOR.T, "Y": NAMES}, NAMES),
    (".mat", {"faces": IMAGES.transpose(1, 2, 0), "labels": np.array(NAMES, object)}, NAMES),
])  # fmt: skip
def test_layouts(tmp_path, suffix, arrays, names):
    path = saved(tmp_path / f"faces{suffix}", arrays)
    samples = load_dataset(path)
    assert [sample.name for sample in samples] == names
    assert samples[2].path == f"{path}[2]"
    np.testing.assert_equal([open_photo(sample.image).pixels() for sample in samples], IMAGES)


def test_oblong_images_and_rescaled_values(tmp_path):
    image = np.linspace(0, 255, 6).reshape(2, 3)
    fea = np.array([image.ravel(order="F")] * 2)
    for values in (fea, fea / 10_000, fea - 128):
        path = saved(tmp_path / "f.mat", {"fea": values, "gnd": [1, 2], "shape": [2, 3]})
        np.testing.assert_equal(load_dataset(path)[0].image, image)


@pytest.mark.parametrize(("arrays", "cause"), [
    ({"images": IMAGES}, "add an array `labels`"),
    ({"images": IMAGES, "labels": [1, 2]}, "2 labels do not fit"),
    ({"images": ROWS[:, :60], "labels": NAMES}, "60 pixels"),
    ({"images": IMAGES, "labels": np.array(NAMES, object)}, "pickled"),
    ({"images": IMAGES * np.nan, "labels": NAMES}, "NaN"),
    ({"x_train": IMAGES, "x_test": IMAGES}, "not x_train, x_test"),
])  # fmt: skip
def test_refusals(tmp_path, arrays, cause):
    with pytest.raises(InputError, match=cause):
        load_dataset(saved(tmp_path / "faces.npz", arrays))


@pytest.mark.parametrize("name", ["faces.npz", "faces.mat"])
def test_a_truncated_file(tmp_path, name):
    path = saved(tmp_path / name, {"images": IMAGES, "labels": NAMES})
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(InputError, match=f"{name}: damaged"):
        load_dataset(path)


def test_orl_from_matlab_is_upright(data):
    mean = np.mean([sample.image for sample in load_dataset(data / "ORL_32x32.mat")], axis=0)
    originals = np.mean([cv2.imread(str(path), 0) for path in data.glob("orl/*/*.pgm")], axis=0)
    # Faces are symmetric from left to right, as the originals show, and not from top to bottom.
    for face in (originals, mean):
        assert np.abs(face - face[:, ::-1]).mean() < np.abs(face - face[::-1]).mean()
