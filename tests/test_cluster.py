"""Enrolment and training on a real Dask cluster, also one that loses a worker."""

import os
import re
import shutil
import signal

import numpy as np
import pytest
from distributed import Client
from joblib import parallel_config

from facerec import Gallery
from facerec.commands import run
from facerec.recognizer import FaceModel, Recognizer, Settings
from facerec.recognizer.training import train_model
from facerec.sources import load_dataset


def templates(path):
    snapshot = Gallery(path).snapshot()
    return snapshot.names, snapshot.matcher.templates


def assert_same_gallery(first, second):
    (names, rows), (other_names, other_rows) = templates(first), templates(second)
    assert names == other_names
    assert rows == pytest.approx(other_rows, abs=1e-4)


def assert_same_model(first, second):
    assert np.abs(first.axes.codes.astype(int) - second.axes.codes).max() <= 1
    assert first.population.own == pytest.approx(second.population.own, abs=1e-3)


@pytest.fixture(scope="module")
def local(sample, tmp_path_factory):
    folder = tmp_path_factory.mktemp("local")
    assert run(["enroll", str(folder / "g.facerec"), str(sample), "--jobs", "1"]) == 0
    return folder / "g.facerec", train_model(load_dataset(sample), jobs=1).model


@pytest.fixture
def killing(cluster):
    """Wraps a stream, and kills a worker once its first item has passed."""
    killed = []

    def wrap(items, **_):
        for item in items:
            yield item
            if not killed:
                killed.append(next(iter(cluster.workers.values())).pid)
                os.kill(killed[0], signal.SIGKILL)

    cluster.wait_for_workers(2)
    with Client(cluster), parallel_config(backend="dask"):
        yield wrap
    assert killed


def test_the_commands_give_what_one_machine_gives(cluster, local, sample, tmp_path):
    gallery, model, remote = tmp_path / "g.facerec", tmp_path / "m.npz", cluster.scheduler_address
    for command in ["enroll", gallery, sample], ["train", sample, "--output", model]:
        before = cluster.scheduler.n_tasks
        assert run([*map(str, command), "--scheduler", remote]) == 0
        assert cluster.scheduler.n_tasks > before
    assert_same_gallery(gallery, local[0])
    assert_same_model(FaceModel.load(model), local[1])


@pytest.mark.parametrize(
    "command",
    [
        "identify g.facerec datasets/sample --json",
        "group datasets/sample --json",
        "evaluate datasets/sample --features pixels --method eigenfaces --folds 2 --csv",
        "enroll new.facerec datasets/sample --json",
        "train datasets/sample --features pixels --output m.npz",
    ],
)
def test_relative_paths_are_the_callers_not_the_workers(
    cluster, local, sample, tmp_path, monkeypatch, capsys, command
):
    # The workers stay where they started, and there these paths hold other people, or nothing.
    people = sorted(folder for folder in sample.iterdir() if folder.is_dir())
    for person, other in zip(people, people[1:] + people[:1], strict=True):
        (folder := tmp_path / "datasets" / "sample" / person.name).mkdir(parents=True)
        shutil.copy(person / "1.png", folder)
        shutil.copy(other / "2.png", folder)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("facerec.recognizer.training.general._BATCH", 4)
    shutil.copy(local[0], "g.facerec")
    printed, learned = [], []
    for option in ([], ["--scheduler", cluster.scheduler_address]):
        assert run([*command.split(), *option]) == 0
        # Fractions are cut to two digits, since a score may differ in its last.
        printed.append(re.sub(r"(\.\d\d)\d+", r"\1", capsys.readouterr().out))
        if command.startswith("train"):
            learned.append(FaceModel.load("m.npz").population.own)
        elif command.startswith("enroll"):
            learned.append(templates("new.facerec")[1])
            (tmp_path / "new.facerec").unlink()
    assert printed[1] == printed[0]
    assert not learned or learned[1] == pytest.approx(learned[0], abs=1e-4)


def test_a_folder_of_networks_is_the_callers_too(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert Recognizer.create(Settings(), [], models="networks").models == tmp_path / "networks"


def test_enrolment_outlives_a_worker(killing, local, sample, tmp_path):
    Gallery(tmp_path / "g.facerec").enroll_many(load_dataset(sample), progress=killing)
    assert_same_gallery(tmp_path / "g.facerec", local[0])


def test_training_outlives_a_worker(killing, local, sample):
    assert_same_model(train_model(load_dataset(sample), progress=killing).model, local[1])
