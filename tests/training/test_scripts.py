"""The training scripts, for a few steps on the bundled sample. They skip without PyTorch."""

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

torch = pytest.importorskip("torch")

from facerec.imaging.detectors.bundled import BundledDetector  # noqa: E402
from facerec.imaging.geometry import CROP  # noqa: E402
from facerec.imaging.load import open_photo  # noqa: E402
from facerec.imaging.networks.runtime import Network, bundled  # noqa: E402
from facerec.imaging.networks.weights import BundledWeights  # noqa: E402
from facerec.imaging.pyramid import octaves  # noqa: E402
from training import photos, train, weights  # noqa: E402
from training.descriptor import lessons  # noqa: E402
from training.detector.refining import MISTAKE  # noqa: E402
from training.head import points_turned_aside, turned_aside  # noqa: E402
from training.labels import FACE  # noqa: E402
from training.views import view  # noqa: E402


def invoke(command, *arguments):
    result = CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output


@pytest.fixture(scope="module")
def work(sample, tmp_path_factory):
    def labelled():
        noise = np.random.default_rng(0).integers(0, 256, (200, 200, 3), np.uint8)
        yield photos.LabelledPhoto("nobody", "noise", octaves(noise, 24), np.zeros(0, FACE))
        for number, path in enumerate(sorted(sample.glob("*/[1-3].png"))):
            pixels = np.pad(Image.open(path).convert("RGB"), [(40, 40), (40, 40), (0, 0)], "edge")
            (face,) = BundledDetector().find(open_photo(pixels))
            faces = np.array([(face.centre, face.size, face.landmarks, True)], FACE)
            name = f"{path.parent.name}/{path.name}"
            yield photos.LabelledPhoto(
                ("wider", "lfw")[number % 2], name, octaves(pixels, 24), faces
            )

    folder = tmp_path_factory.mktemp("work")
    photos.save(folder, labelled())
    np.save(folder / "mistakes.npy", np.array([(0, 100 + 100j, 40)], MISTAKE))
    invoke(lessons.main, folder, "--blends", 8)
    return folder


@pytest.mark.parametrize("name", train.RECIPES)
def test_training_goes_on_from_the_bundled_weights(work, tmp_path, name):
    recipe = train.RECIPES[name]
    network, losses, random = recipe.network(), recipe.losses(work), np.random.default_rng(0)
    untrained = sum(losses(network, random).values())
    with weights.unfolding(network, BundledWeights(name).path):
        losses(network, random)
    side = recipe.side or 96
    faces = [p for p in photos.load(work) if len(p.faces)][:4]
    views = np.stack([view(p, side, complex(p.faces[0]["centre"]), 3, False)[0] for p in faces])
    expected = bundled(name)(views)
    np.testing.assert_allclose(network(torch.from_numpy(views)).detach(), expected, atol=2e-3)
    assert sum(losses(network.train(), random).values()) < 0.8 * untrained

    weights.export(network, recipe.side, tmp_path / "again.onnx")
    again = Network((tmp_path / "again.onnx").read_bytes(), name)(views)
    np.testing.assert_allclose(again, network.eval()(torch.from_numpy(views)).detach(), atol=0.03)


def test_a_run_is_seeded_and_goes_on_from_its_checkpoint(work, tmp_path):
    def trained(*stages):
        (work / "proposer.pt").unlink(missing_ok=True)
        for steps in stages:
            invoke(
                train.main, "proposer", work, "--steps", steps, "--output", tmp_path / "net.onnx"
            )
        return (tmp_path / "net.onnx").read_bytes()

    assert trained(2) != trained(4) == trained(2, 4)


@pytest.mark.parametrize("mirrored", [False, True])
def test_labels_stay_on_their_pixels(mirrored):
    pixels, spot = np.zeros((300, 400, 3), np.uint8), 230.5 + 120.5j
    pixels[118:123, 228:233] = 255
    faces = np.array([(spot, 40 + 50j, [spot] * 5, True)], FACE)
    photo = photos.LabelledPhoto("wider", "spot", octaves(pixels, 24), faces)
    seen, (face,) = view(photo, 96, 200 + 150j, 1.9 + 0.8j, mirrored)
    assert centre_of(seen) == pytest.approx(face["centre"], abs=0.2)


def test_a_turned_head_takes_its_points_along():
    pixels = np.zeros((128, 128, 3), np.uint8)
    pixels[53:56, 45:48] = 255
    expected = points_turned_aside(np.array([46.5 + 54.5j]), CROP, 40)[0]
    assert centre_of(turned_aside(pixels, CROP, 40)) == pytest.approx(expected, abs=0.3)


def centre_of(pixels):
    rows, columns = np.indices(pixels.shape[:2]) + 0.5
    return np.average(columns + 1j * rows, weights=pixels[..., 0].astype(float))
