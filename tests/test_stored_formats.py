"""Files that a release wrote must open, and give the same answers, in every later one.

The fixtures are never rebuilt. They were made from the bundled sample: the model from each
person's images 4 to 6, and each gallery from the first three images of s5, s6 and s10.
"""

import json
import shutil
from pathlib import Path

import pytest

from facerec import Gallery, verify

FIXTURES = Path(__file__).parent / "fixtures"
RECORDED = json.loads((FIXTURES / "faces-1.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("file", RECORDED["galleries"])
def test_a_format_1_gallery_gives_its_recorded_answers(file, sample, tmp_path):
    gallery = Gallery(shutil.copy(FIXTURES / file, tmp_path))
    assert gallery.people() == {"s5": 3, "s6": 3, "s10": 3}
    gallery.check()
    for image, recorded in RECORDED["galleries"][file].items():
        (face,) = gallery.identify(sample / image, far=0.2)
        assert (face.name, face.candidates[0].name) == (recorded["name"], recorded["first"])
        assert face.score == pytest.approx(recorded["score"], abs=0.02)
        assert face.threshold == pytest.approx(recorded["threshold"], abs=1e-6)

    gallery.enroll("s11", sample / "s11" / "1.png")
    gallery.remove("s6")
    gallery.refit()
    assert gallery.identify(sample / "s5" / "9.png")[0].candidates[0].name == "s5"


@pytest.mark.parametrize("recorded", RECORDED["pairs"])
def test_a_format_1_model_gives_its_recorded_answers(recorded, sample):
    images = (sample / image for image in recorded["images"])
    verdict = verify(*images, model=FIXTURES / "face-model-1.npz")
    assert verdict.score == pytest.approx(recorded["score"], abs=0.02)
