from dataclasses import dataclass

import numpy as np
import pytest

from facerec import Gallery, verify
from facerec.errors import FacerecError, ModelError
from facerec.recognizer.training import train_model
from facerec.sources import load_dataset


@dataclass
class Thumbnail:
    threshold: object = None
    name: str = "thumbnail-1"

    def describe(self, crops):
        assert all(crop.shape == (128, 128, 3) and crop.dtype == np.uint8 for crop in crops)
        rows = np.stack([crop[24:112:4, 32:96:4, 1].ravel() for crop in crops])
        return rows - rows.mean(axis=1, keepdims=True)


def photos(sample, name):
    return [sample / name / f"{number}.png" for number in range(1, 6)]


@pytest.mark.parametrize("threshold", [None, 0.7, np.float32(0.7)])
def test_a_gallery_works_with_its_plug_in_and_no_other(sample, tmp_path, threshold):
    path, probe = tmp_path / "team.facerec", sample / "s6" / "8.png"
    gallery = Gallery(path, descriptor=Thumbnail(threshold))
    gallery.enroll_many({name: photos(sample, name) for name in ("s5", "s6", "s10")})
    (face,) = Gallery(path, descriptor=Thumbnail(threshold)).identify(probe)
    assert face.candidates[0].name == "s6"
    with pytest.raises(ModelError, match="descriptor="):
        Gallery(path).identify(probe)
    with pytest.raises(FacerecError, match="thumbnail-1"):
        Gallery(path, descriptor=Thumbnail(threshold, "thumbnail-2")).identify(probe)
    assert Gallery(path).remove("s5") == 5


def test_a_stricter_published_threshold_raises_ours(sample):
    pair = photos(sample, "s5")[:2]
    lax, strict = (verify(*pair, descriptor=Thumbnail(value)).threshold for value in (0.4, 0.8))
    assert 0.4 <= lax < 0.8 <= strict


@pytest.mark.parametrize("threshold", [0, 1, -0.2, float("nan"), "0.5", True])
def test_a_threshold_that_is_no_cosine_is_refused(sample, threshold):
    with pytest.raises(ModelError, match="between 0 and 1"):
        verify(*photos(sample, "s5")[:2], descriptor=Thumbnail(threshold))


def test_a_general_model_can_be_trained_for_a_plug_in(sample, tmp_path):
    model = tmp_path / "thumbnail.npz"
    train_model(load_dataset(sample), descriptor=Thumbnail()).model.save(model)
    first, second = photos(sample, "s5")[:2]
    options = {"descriptor": Thumbnail(), "model": model}
    other = sample / "s6" / "1.png"
    assert verify(first, second, **options).score > verify(first, other, **options).score
    with pytest.raises(ModelError, match="thumbnail-1"):
        verify(first, second, model=model)
