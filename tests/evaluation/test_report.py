import base64
import io
import shlex
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest
from evaluation.experiments import EIGEN, FISHER, first, pairs_within
from matplotlib.figure import Figure
from PIL import Image

from facerec.evaluation import (
    FixedProbes,
    PairList,
    RandomSplits,
    Sweep,
    evaluate,
    face_spaces,
    plots,
)
from facerec.evaluation.report import write_report


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.images, self.texts = [], {}, []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        given = dict(attributes)
        assert "href" not in given
        assert not any(name.startswith("on") for name in given)
        if "src" in given:
            assert given["src"].startswith("data:image/")
            self.images[given["alt"]] = base64.b64decode(given["src"].split(",")[1])

    def handle_data(self, data):
        self.texts.append(data.strip())


@pytest.fixture(scope="module")
def evaluation(samples):
    names = {"s5": "<b>x</b>", "s40": '"><script>_{{ 7 * 7 }}'}
    hostile = [
        replace(s, name=names.get(s.name, s.name), path='" onload="\udcff', columns={"<i>": "<u>"})
        for s in samples
    ]
    protocol = RandomSplits(1, 2, unenrolled=2)
    return evaluate(hostile, protocol, [EIGEN, FISHER], sweep=Sweep("components"), by=["<i>"])


def test_the_report_is_whole_private_and_keeps_names_as_text(evaluation, tmp_path):
    write_report(evaluation, tmp_path / "r.html", title="<s>", command="facerec <em>")
    page = Page(tmp_path / "r.html")
    assert not {"b", "i", "u", "s", "em", "script", "link"} & set(page.tags)
    assert {"<b>x</b>", "<u>", "facerec <em>"} <= set(page.texts)
    for chart in ("Cumulative match", "ROC", "DET", "Open-set identification", "Sweep"):
        assert b"<svg" in page.images[chart]
    assert b"threshold" in page.images["Eigenvalue spectrum of the pixels"]
    mistaken = evaluation.corpus.name_of(evaluation.results[0].mistakes[0].probe)
    faces = (
        "Mean face",
        "Eigenfaces of the pixels",
        "Fisherfaces of the pixels",
        "Reconstructions",
    )
    for picture in (*faces, mistaken):
        assert np.std(Image.open(io.BytesIO(page.images[picture]))) > 20
    assert f"{evaluation.results[1].accuracy.value:.1%}" in page.texts
    assert (tmp_path / "r.html").stat().st_mode & 0o077 == 0


def test_the_command_in_the_report_repeats_the_run(facerec, folder, tmp_path):
    dataset = folder("my team", {name: (name, range(1, 5)) for name in ("s5", "s6", "s40")})
    options = (
        "--features pixels --method eigenfaces --train-per-person 1 --repeats 1 --far 5% --csv"
    )
    sweep = ("--sweep", "components", "--sweep-at", "1,2")
    once = facerec("evaluate", dataset, *options.split(), *sweep, "--report", tmp_path / "r.html")
    (command,) = [text for text in Page(tmp_path / "r.html").texts if "facerec evaluate" in text]
    assert "--seed 0" in command
    assert once.status == 0
    assert facerec(*shlex.split(command)[1:]) == once


@pytest.mark.parametrize("kind", ["pairs", "one image", "one person"])
def test_other_experiments_have_a_report_too(samples, tmp_path, kind):
    dataset, protocol = {
        "pairs": (samples, PairList(pairs_within([range(4), range(4, 8), range(8, 13)], 6))),
        "one image": (samples[:1], FixedProbes(samples[1:3])),
        "one person": (samples[:4], FixedProbes(samples[4:12])),
    }[kind]
    write_report(evaluate(dataset, protocol, [FISHER]), tmp_path / "r.html")
    images = Page(tmp_path / "r.html").images
    assert ("ROC" in images, "Mean face" in images) == (kind == "pairs", kind != "one image")


def test_face_spaces_are_those_of_the_pixels(samples):
    spaces = face_spaces(evaluate(first(samples, 6, 10), RandomSplits(1, 1), [EIGEN]))
    share = np.cumsum(spaces.spectrum) / spaces.spectrum.sum()
    assert share[spaces.kept - 2] <= 0.8 < share[spaces.kept - 1]
    assert (len(spaces.eigenfaces), len(spaces.fisherfaces)) == (16, 5)
    for *rebuilt, original in spaces.reconstructions.reshape(3, len(spaces.steps) + 1, -1):
        errors = np.linalg.norm(rebuilt - original, axis=1)
        assert (np.diff(errors) < 0).all()
        assert errors[-1] > 100  # a face that was fitted on would come back exactly


def test_plots_draw_the_results_on_the_given_axes(evaluation):
    eigen = evaluation.results[0]
    cmc, roc, det, sweep, faces = Figure().subplots(5)
    assert plots.plot_cmc([eigen], cmc) is cmc
    assert cmc.lines[0].get_ydata().tolist() == eigen.cmc.tolist()
    far, tar = plots.plot_roc([eigen], roc).lines[0].get_data()
    assert tar[far <= 0.1].max() == eigen.roc.tar_at(0.1)
    plots.plot_det([eigen], det)
    place = np.interp(eigen.roc.eer, [0.05, 0.2, 0.5], det.get_xticks()[2:5])
    assert det.lines[1].get_xydata()[0] == pytest.approx([place, place], abs=0.15)
    drawn = plots.plot_sweep([eigen], sweep).lines[0].get_ydata()
    assert drawn.tolist() == [point["accuracy"] for point in eigen.sweep_points()]
    tiles = plots.plot_faces(np.zeros((3, 4, 4)), faces, 2, signed=True).images[0].get_array()
    assert tiles.count() == 3 * 16
