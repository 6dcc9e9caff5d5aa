import json
import shutil

import numpy as np
import pytest
from PIL import Image
from scipy.linalg import subspace_angles

from facerec import Gallery
from facerec.commands import run
from facerec.errors import InputError, ModelError
from facerec.maths.subspace import Subspace
from facerec.recognizer import FaceModel, Recognizer, Settings
from facerec.recognizer.model import GeneralAxes
from facerec.recognizer.training import general as training
from facerec.sources import load_dataset


@pytest.fixture(scope="module")
def own_model(sample, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "own.npz"
    assert run(["train", str(sample), "--output", str(path)]) == 0
    return path


def test_a_model_of_ones_own_serves_a_gallery_and_survives_refit(own_model, sample, tmp_path):
    with Gallery(tmp_path / "g.facerec", model=own_model) as gallery:
        for person in ("s5", "s6"):
            gallery.enroll(person, sorted((sample / person).iterdir())[:3])
        (before,) = gallery.identify(sample / "s6" / "9.png")
        gallery.refit()
        (after,) = gallery.identify(sample / "s6" / "9.png")
        assert gallery.snapshot().recognizer.trained_on(["S5", "Ada"]) == ["S5"]
    assert before.candidates[0].name == "s6"
    assert len(FaceModel.load(own_model).axes.codes) > 100  # not just one for each person
    assert after.score == pytest.approx(before.score, abs=1e-5)


def test_batches_give_the_same_model_as_one_fit(own_model, sample, monkeypatch):
    monkeypatch.setattr(training, "_BATCH", 7)
    monkeypatch.setattr(training, "_BATCHES_GATHERED", 3)
    batched, whole = training.train_model(load_dataset(sample)).model, FaceModel.load(own_model)
    assert subspace_angles(batched.axes.codes.T * 1.0, whole.axes.codes.T * 1.0).max() < 0.01
    curves = [model.population.strangers.curve for model in (batched, whole)]
    assert curves[0] == pytest.approx(curves[1], abs=0.01)


def test_too_few_people_are_refused(sample):
    with pytest.raises(InputError, match="at least 12 people"):
        training.train_model(load_dataset(sample)[:50])


def test_an_unreadable_photo_is_named_and_the_rest_are_used(sample, tmp_path, capsys):
    folder = shutil.copytree(sample, tmp_path / "people")
    (folder / "s5" / "1.png").write_bytes(b"")
    assert run(["train", str(folder), "--output", str(tmp_path / "m.npz")]) == 1
    printed = capsys.readouterr()
    assert "1.png" in printed.err
    assert "129 faces of 13 people" in printed.out


def test_train_never_overwrites_another_file(sample, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("keep")
    assert run(["train", str(sample), "--output", str(notes)]) == 2
    assert notes.read_text() == "keep"


def test_a_model_for_other_features_is_refused(own_model):
    with pytest.raises(ModelError, match="for the features 'hybrid', not 'pixels'"):
        Recognizer.create(Settings(features="pixels"), [], model=own_model)


@pytest.mark.parametrize("name", ["codes", "scales", "strangers", "camera"])
def test_a_model_whose_arrays_do_not_fit_is_refused(own_model, name):
    settings, arrays = FaceModel.load(own_model).export()
    with pytest.raises(ValueError, match="shape"):
        FaceModel.restore(settings, arrays | {name: arrays[name][1:]})


def test_eight_bits_keep_the_scores():
    random = np.random.default_rng(0)
    exact = Subspace(random.normal(size=900), random.normal(size=(70, 900)), np.ones(70))
    vectors = random.normal(size=(5, 900))
    expected = exact.project(vectors)
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    assert GeneralAxes.of(exact.mean, exact.components).project(vectors) == pytest.approx(
        expected, abs=0.01
    )


def test_the_bundled_model_is_small_and_holds_no_face():
    model = FaceModel.bundled("texture")
    arrays = model.export()[1]
    assert sum(array.nbytes for array in arrays.values()) < 10_000_000
    assert len(model.axes.codes) < len(model.people) / 2


def test_verify_prints_its_verdict(sample, capsys):
    first, second, other = (str(sample / p) for p in ("s5/1.png", "s5/2.png", "s6/1.png"))
    assert run(["verify", first, second, "--json"]) == 0
    verdict = json.loads(capsys.readouterr().out)
    assert verdict["same"] is True
    assert verdict["score"] > verdict["threshold"]
    assert run(["verify", first, other]) == 0
    assert capsys.readouterr().out.startswith("Not shown")
    assert run(["verify", first, "absent.jpg"]) == 2


def test_to_verify_a_photo_without_a_face_is_a_result(sample, tmp_path, capsys):
    Image.new("L", (400, 400)).save(black := tmp_path / "black.png")
    assert run(["verify", str(sample / "s5/1.png"), str(black), "--json"]) == 0
    verdict = json.loads(capsys.readouterr().out)
    assert (verdict["status"], verdict["same"]) == ("no_face", False)
