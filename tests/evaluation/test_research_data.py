"""The control of shuffled labels, on the research data sets."""

import pytest

PIXELS = ("--features", "pixels")


def accuracies(facerec, *arguments):
    (summary,) = facerec("evaluate", *arguments, "--json").rows
    return [result["accuracy"] for result in summary["results"]]


@pytest.mark.parametrize(
    ("arguments", "honest", "chance"),
    [
        ("ORL_32x32.mat --folds 5", 0.9, 1 / 40),
        ("yaleb/enroll --test yaleb/probe", 0.4, 1 / 19),
        ("lfw/probe --pairs lfw/pairs.txt", 0.6, 1 / 2),
    ],
)
@pytest.mark.usefixtures("each_photo_once")
def test_shuffled_labels_score_chance(facerec, data, monkeypatch, arguments, honest, chance):
    monkeypatch.chdir(data)
    arguments = (*arguments.split(), *PIXELS, "--method", "fisherfaces")
    assert accuracies(facerec, *arguments)[0] > honest
    assert accuracies(facerec, *arguments, "--shuffle-labels") == [pytest.approx(chance, abs=0.06)]
