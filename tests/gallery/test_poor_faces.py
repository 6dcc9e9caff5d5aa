"""A face that is too poor to judge is not named or enrolled, and the user hears why."""

import csv
import io
import json

import pytest
from gallery.support import images
from PIL import Image, ImageFilter

from facerec import Gallery, verify
from facerec.commands import run
from facerec.errors import GalleryError
from facerec.grouping import group_faces
from facerec.video import Frames, identify_video


@pytest.fixture
def poor(tmp_path):
    """A face that the detector still finds."""
    wall = Image.new("L", (300, 300), 45)
    wall.paste(Image.open(*images("s5", 1)), (100, 90))
    wall.filter(ImageFilter.GaussianBlur(7)).save(path := tmp_path / "poor.png")
    return path


@pytest.fixture
def known(tmp_path):
    gallery = Gallery(tmp_path / "g.facerec")
    gallery.enroll("s5", images("s5", 1, 2, 3))
    return gallery


def test_it_is_not_enrolled(known, poor):
    with pytest.raises(GalleryError, match="too blurred"):
        known.enroll("s5", poor)
    assert known.people() == {"s5": 3}


def test_it_is_not_named_at_any_rate_but_a_threshold_decides_alone(known, poor):
    (face,) = known.identify(poor, far=0.9)
    assert face.score > face.threshold
    assert (face.name, face.candidates[0].name) == (None, "s5")
    assert "too blurred" in face.reason
    assert known.identify(poor, threshold=-1)[0].name == "s5"
    assert known.identify(*images("s5", 4))[0].reason is None


def test_each_form_of_output_says_why(known, poor, capsys):
    def printed(*form):
        assert run(["identify", str(known.path), str(*images("s5", 4)), str(poor), *form]) == 0
        return capsys.readouterr().out

    assert "too blurred" in printed()
    assert "too blurred" in json.loads(printed("--json").splitlines()[1])["reason"]
    assert "too blurred" in list(csv.DictReader(io.StringIO(printed("--csv"))))[1]["reason"]


def test_verify_tells_different_from_cannot_tell(poor, capsys):
    assert verify(*images("s5", 1), *images("s6", 1)).reason is None
    verdict = verify(poor, poor)
    assert not verdict and "too blurred" in verdict.reason
    assert run(["verify", str(poor), str(*images("s5", 1))]) == 0
    assert capsys.readouterr().out.startswith("Can't tell")


def test_it_joins_no_group(poor, tmp_path):
    (copy := tmp_path / "copy.png").write_bytes(poor.read_bytes())
    groups = group_faces([poor, copy, *images("s6", 1, 2)]).groups
    assert [len(group) for group in groups] == [2, 1, 1]
    assert len(group_faces([poor]).groups) == 1


def test_an_appearance_of_poor_frames_is_not_named(known, poor):
    (seen,) = identify_video(known, Frames([Image.open(poor)] * 8, 30), far=0.9)
    assert seen.name is None and "too blurred" in seen.reason
