"""Floors under the figures of docs/results.md, which are repeated here in percent.

They run when FACEREC_DATA names the research data. Grouping and video have theirs beside their
other tests.
"""

import pytest

from benchmarks.open_set import measure
from facerec.evaluation import FixedProbes, PairList, RandomSplits, evaluate
from facerec.parallel import single_threaded_blas
from facerec.recognizer import Settings
from facerec.sources import load_dataset

# The points that a figure may lose to rounding and decoders, on other machines and libraries.
MARGIN = 1.0
# Small galleries are drawn fewer times than for the docs, so chance takes some more.
DRAWS, DRAWN_MARGIN = 40, 5.0
MOST_STRANGERS = 2.0

# dlib is slow to describe with, so its figures on LFW and ORL are left to NAMED.
RANKED_FIRST = {
    ("lfw", "texture"): {"fisherfaces": 92.3, "eigenfaces": 62.2},
    ("lfw", "pixels"): {"fisherfaces": 52.4, "eigenfaces": 16.4},
    ("orl", "texture"): {"fisherfaces": 99.9, "eigenfaces": 98.2},
    ("orl", "pixels"): {"fisherfaces": 97.1, "eigenfaces": 94.3},
    ("yaleb", "texture"): {"fisherfaces": 98.5, "eigenfaces": 96.2},
    ("yaleb", "pixels"): {"fisherfaces": 75.3, "eigenfaces": 33.2},
}
# People x photos: ranked first, and rightly named.
NAMED = {
    "LFW 79 x 5": {"texture": (92.3, 63.5), "dlib": (99.0, 95.7)},
    "LFW 5 x 5": {"texture": (98.3, 79.3), "dlib": (99.6, 97.3)},
    "LFW 2 x 5": {"texture": (99.3, 87.5), "dlib": (99.7, 99.0)},
    "LFW 1 x 5": {"texture": (99.8, 91.5), "dlib": (99.9, 99.6)},
    "LFW 79 x 1": {"texture": (67.8, 31.0), "dlib": (97.9, 82.1)},
    "LFW 5 x 1": {"texture": (91.0, 34.1), "dlib": (99.5, 89.9)},
    "LFW 2 x 1": {"texture": (96.5, 32.1), "dlib": (99.6, 92.6)},
    "LFW 1 x 1": {"texture": (99.8, 36.6), "dlib": (99.9, 97.1)},
    "ORL 20 x 5": {"texture": (99.9, 92.5), "dlib": (100, 99.5)},
    "ORL 5 x 3": {"texture": (99.9, 94.8), "dlib": (100, 98.7)},
    "ORL 2 x 3": {"texture": (100, 97.6), "dlib": (100, 99.4)},
    "ORL 1 x 3": {"texture": (100, 99.5), "dlib": (100, 100)},
    "ORL 1 x 1": {"texture": (100, 93.1), "dlib": (100, 99.4)},
}
PAIRS = {"texture": 90.5, "dlib": 98.1}


@pytest.fixture(autouse=True)
def _ready(features):
    if features == "dlib":
        pytest.importorskip("dlib")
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


@pytest.mark.parametrize(("features", "figure"), [("dlib", 89.9)])
def test_a_network_in_harsh_light_on_a_fifth_of_the_probes(data, features, figure):
    probes = FixedProbes(load_dataset(data / "yaleb" / "probe")[::5])
    (result,) = evaluate(data / "yaleb" / "enroll", probes, [Settings(features=features)]).results
    assert 100 * result.accuracy.value >= figure - DRAWN_MARGIN


@pytest.mark.parametrize("features", ["texture", "dlib"])
def test_people_are_named_and_strangers_are_not(data, features):
    measured = dict(measure(data, features, DRAWS))
    assert measured.keys() == NAMED.keys()
    for gallery, (first, named, strangers) in measured.items():
        margin = MARGIN if gallery.startswith("LFW 79") else DRAWN_MARGIN
        figures = NAMED[gallery][features]
        assert 100 * first >= figures[0] - margin, gallery
        assert 100 * named >= figures[1] - margin, gallery
        assert 100 * strangers <= MOST_STRANGERS, gallery


@pytest.mark.parametrize("features", PAIRS)
def test_pairs_are_told_apart(data, features):
    pairs, systems = PairList(data / "lfw" / "pairs.txt"), [Settings(features=features)]
    (result,) = evaluate(data / "lfw" / "probe", pairs, systems).results
    assert 100 * result.accuracy.value >= PAIRS[features] - MARGIN
