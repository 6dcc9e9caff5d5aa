import pytest
from gallery.support import images

from facerec import Gallery


@pytest.fixture(params=[None, "pixels"])
def crowd(tmp_path, request):
    gallery = Gallery(tmp_path / "g", features=request.param, jobs=1)
    people = ["s5", "s6", "s11", "s12", "s22", "s34"]
    gallery.enroll_many({person: images(person, 1, 2, 3, 4, 5) for person in people})
    return gallery


def test_right_labels_raise_no_suspicion(crowd):
    findings = crowd.check()
    assert (findings.mislabelled, findings.enrolled_twice) == ([], [])


def test_a_photo_filed_under_the_wrong_person_is_found(crowd):
    [photo] = images("s22", 6)
    crowd.enroll("s6", photo)
    findings = crowd.check()
    [suspect] = findings.mislabelled
    assert (suspect.face.name, suspect.face.path) == ("s6", str(photo))
    if crowd.info().settings.features != "pixels":
        assert suspect.resembles == "s22"
    assert findings.enrolled_twice == []


@pytest.mark.parametrize("numbers", [(6, 7, 8, 9, 10), (6,)])
def test_a_person_enrolled_twice_is_found(crowd, numbers):
    crowd.enroll("Double", images("s34", *numbers))
    findings = crowd.check()
    assert (findings.mislabelled, findings.enrolled_twice) == ([], [("s34", "Double")])


@pytest.mark.parametrize("features", [None, "pixels"])
def test_the_smallest_galleries_can_be_checked(tmp_path, features):
    gallery = Gallery(tmp_path / "g", features=features)
    for person, number in [("s5", 1), ("s22", 1), ("s22", 2)]:
        gallery.enroll(person, images(person, number))
        assert gallery.check().enrolled_twice == []
    gallery.remove("s5")
    assert gallery.check().mislabelled == []
