"""Floors under the figures of docs/results.md, which are repeated here in percent.

They run when FACEREC_DATA names the research data. Grouping and video have theirs beside their
other tests.
"""

import pytest

from benchmarks import detection, labels, open_set, strangers
from facerec import Gallery
from facerec.blas import single_threaded_blas
from facerec.evaluation import FixedProbes, PairList, RandomSplits, evaluate
from facerec.recognizer import Settings
from facerec.sources import load_dataset

pytestmark = pytest.mark.usefixtures("each_photo_once")

# The points that a figure may lose to rounding and decoders, on other machines and libraries.
MARGIN = 1.0
# A part of a set is measured less exactly.
PART_MARGIN = 5.0
MOST_STRANGERS = {"LFW": 1.5, "ORL": 3.0}

# dlib is slow to describe with, so its figures on LFW and ORL are left to NAMED.
RANKED_FIRST = {
    ("lfw", "hybrid"): {"fisherfaces": 99.3, "eigenfaces": 87.7},
    ("lfw", "texture"): {"fisherfaces": 92.5, "eigenfaces": 63.1},
    ("lfw", "pixels"): {"fisherfaces": 59.5, "eigenfaces": 14.2},
    ("orl", "hybrid"): {"fisherfaces": 100, "eigenfaces": 99.8},
    ("orl", "texture"): {"fisherfaces": 100, "eigenfaces": 98.2},
    ("orl", "pixels"): {"fisherfaces": 97.1, "eigenfaces": 94.3},
    ("yaleb", "hybrid"): {"fisherfaces": 98.5, "eigenfaces": 96.2},
    ("yaleb", "pixels"): {"fisherfaces": 75.3, "eigenfaces": 33.2},
}
# People x photos: ranked first, and rightly named.
NAMED = {
    "LFW 79 x 5": {"hybrid": (99.3, 93.8), "dlib": (99.4, 93.5), "texture": (92.5, 62.3)},
    "LFW 5 x 5": {"hybrid": (99.9, 96.4), "dlib": (99.8, 96.0), "texture": (98.2, 74.4)},
    "LFW 2 x 5": {"hybrid": (100, 97.9), "dlib": (99.9, 97.5), "texture": (99.5, 79.5)},
    "LFW 1 x 5": {"hybrid": (100, 98.9), "dlib": (100, 98.8), "texture": (100, 87.8)},
    "LFW 79 x 1": {"hybrid": (97.8, 75.2), "dlib": (98.7, 75.9), "texture": (68.4, 27.6)},
    "LFW 5 x 1": {"hybrid": (99.8, 84.4), "dlib": (99.8, 86.7), "texture": (89.7, 28.8)},
    "LFW 2 x 1": {"hybrid": (99.9, 83.1), "dlib": (99.9, 87.2), "texture": (95.6, 29.4)},
    "LFW 1 x 1": {"hybrid": (100, 89.1), "dlib": (100, 92.6), "texture": (100, 32.9)},
    "ORL 20 x 5": {"hybrid": (100, 99.9), "dlib": (100, 99.8), "texture": (99.9, 97.3)},
    "ORL 5 x 3": {"hybrid": (100, 99.7), "dlib": (100, 99.6), "texture": (100, 97.2)},
    "ORL 2 x 3": {"hybrid": (100, 99.8), "dlib": (100, 99.7), "texture": (100, 97.8)},
    "ORL 1 x 3": {"hybrid": (100, 100), "dlib": (100, 100), "texture": (100, 99.4)},
    "ORL 1 x 1": {"hybrid": (100, 99.6), "dlib": (100, 99.4), "texture": (100, 94.4)},
}
PAIRS = {"hybrid": 97.4, "dlib": 97.3}
# The least and the most of each figure of `benchmarks.detection` and `benchmarks.labels`.
DETECTION = [(87, 100), (74, 100), (0, 15), (0, 2), (98, 100), (98.3, 100), (97.8, 100), (10, 11)]
LABELS = [(97, 100), (88, 100), (0, 1), (90, 100), (90, 100)]


@pytest.fixture(autouse=True)
def _one_thread():
    # Test workers share the cores, where BLAS's own threads only get in each other's way.
    with single_threaded_blas:
        yield


@pytest.mark.parametrize(("name", "features"), RANKED_FIRST)
def test_the_right_person_is_ranked_first(data, name, features):
    figures = RANKED_FIRST[name, features]
    systems = [Settings(method, features) for method in figures]
    if name == "orl":
        evaluation = evaluate(data / name, RandomSplits(5, repeats=10), systems)
    else:
        evaluation = evaluate(data / name / "enroll", FixedProbes(data / name / "probe"), systems)
    for result, figure in zip(evaluation.results, figures.values(), strict=True):
        assert 100 * result.accuracy.value >= figure - MARGIN, result.label


@pytest.mark.parametrize(("features", "figure"), [("dlib", 95.4)])
def test_a_network_in_harsh_light_on_a_fifth_of_the_probes(data, features, figure):
    probes = FixedProbes(load_dataset(data / "yaleb" / "probe")[::5])
    (result,) = evaluate(data / "yaleb" / "enroll", probes, [Settings(features=features)]).results
    assert 100 * result.accuracy.value >= figure - PART_MARGIN


@pytest.mark.parametrize("features", ["hybrid", "texture", "dlib"])
def test_people_are_named_and_strangers_are_not(data, features):
    measured = dict(open_set.measure(data, features))
    assert measured.keys() == NAMED.keys()
    for gallery, (first, named, intruders) in measured.items():
        figures = NAMED[gallery][features]
        assert 100 * first >= figures[0] - MARGIN, gallery
        assert 100 * named >= figures[1] - MARGIN, gallery
        assert 100 * intruders <= MOST_STRANGERS[gallery[:3]], gallery


@pytest.mark.parametrize("features", PAIRS)
def test_pairs_are_told_apart(data, features):
    pairs, systems = PairList(data / "lfw" / "pairs.txt"), [Settings(features=features)]
    (result,) = evaluate(data / "lfw" / "probe", pairs, systems).results
    assert 100 * result.accuracy.value >= PAIRS[features] - MARGIN


def test_faces_are_found(data, tmp_path):
    gallery = Gallery(tmp_path / "lfw.facerec")
    gallery.enroll_many(load_dataset(data / "lfw" / "enroll"), on_skip=lambda *_: None)
    for (title, figure), (least, most) in zip(
        detection.measure(data, gallery), DETECTION, strict=True
    ):
        assert least <= figure <= most, title


def test_albums_are_grouped_and_wrong_labels_found(data):
    for (title, figure), (least, most) in zip(labels.measure(data, "hybrid"), LABELS, strict=True):
        assert least <= figure <= most, title


def test_strangers_of_every_kind_stay_unnamed(data):
    measured = list(strangers.measure(data, "hybrid"))
    assert len(measured) == 19
    for title, named, intruders in measured:
        assert intruders <= (0.04 if title.startswith("lit from below") else 0.03), title
        # Half of the posterised photos show no face, and pairs of strangers have nobody to name.
        assert named >= 0.55 or title.startswith(("posterised", "verify")), title
