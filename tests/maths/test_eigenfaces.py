"""Eigenfaces against scikit-learn's PCA and OpenCV."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline

from facerec import Eigenfaces, NearestNeighbor
from facerec.errors import InputError


@pytest.mark.parametrize("information", [0.5, 0.8, 0.95])
@pytest.mark.parametrize("step", [1, 4])  # more features than samples, and fewer
@pytest.mark.parametrize(("dtype", "error"), [(np.float32, 2e-3), (np.float64, 1e-8)])
def test_agrees_with_scikit_learn(faces, information, step, dtype, error):
    images = faces[0][:, ::step, ::step]
    rows = images.reshape(len(images), -1).astype(float)
    ours = Eigenfaces(information).fit(images.astype(dtype))
    theirs = PCA(information, svd_solver="full").fit(rows)
    signs = np.sign(np.sum(ours.components_ * theirs.components_, axis=1))
    assert ours.components_.dtype == ours.transform(images.astype(dtype)).dtype == dtype
    assert_allclose(ours.components_ * signs[:, None], theirs.components_, atol=error)
    assert_allclose(ours.explained_variance_ratio_, theirs.explained_variance_ratio_, rtol=error)
    assert_allclose(ours.eigenvalues_, theirs.singular_values_**2 / len(rows), rtol=error)
    assert_allclose(ours.transform(rows) * signs, theirs.transform(rows), atol=1000 * error)


def test_agrees_with_opencv(faces, cv2_face):
    images, names = faces
    people = np.unique(names, return_inverse=True)[1]
    theirs = cv2_face.EigenFaceRecognizer.create(20)
    theirs.train(list(images[::2]), people[::2])
    ours = make_pipeline(Eigenfaces(n_components=20), NearestNeighbor())
    ours.fit(images[::2], people[::2])
    labels, distances = zip(*map(theirs.predict, images[1::2]), strict=True)
    assert_allclose(ours[0].eigenvalues_, theirs.getEigenValues().ravel(), rtol=1e-8)
    assert_array_equal(ours.predict(images[1::2]), labels)
    assert_allclose(ours[1].kneighbors(ours[0].transform(images[1::2]))[0][:, 0], distances)


def test_whitened_coefficients_have_unit_covariance_and_invert(faces):
    model = Eigenfaces(1, whiten=True).fit(faces[0])
    coefficients = model.transform(faces[0])
    assert_allclose(np.cov(coefficients.T, ddof=0), np.eye(len(faces[0]) - 1), atol=1e-8)
    assert_allclose(
        model.inverse_transform(coefficients).reshape(faces[0].shape), faces[0], atol=1e-6
    )


def test_selection_applies_to_the_axes_after_the_dropped_ones(faces):
    whole = Eigenfaces(1).fit(faces[0])
    counted = Eigenfaces(n_components=5, drop_first=3).fit(faces[0])
    assert_allclose(counted.components_, whole.components_[3:8], atol=1e-9)
    kept = Eigenfaces(0.5, drop_first=3).fit(faces[0]).eigenvalues_
    assert kept[:-1].sum() <= whole.eigenvalues_[3:].sum() / 2 < kept.sum()


def test_mean_squared_distance_from_face_space_is_the_dropped_variance(faces):
    images = faces[0]
    model = Eigenfaces(n_components=10).fit(images)
    distances, rebuilt = model.distance_from_face_space(images), model.reconstruct(images)
    assert np.mean(distances**2) == pytest.approx(Eigenfaces(1).fit(images).eigenvalues_[10:].sum())
    assert_allclose(np.linalg.norm(rebuilt - images, axis=(1, 2)), distances)
    assert_allclose(
        rebuilt.reshape(len(images), -1), model.inverse_transform(model.transform(images))
    )
    assert model.distance_from_face_space(images[:, ::-1]).mean() > 1.5 * distances.mean()


def test_images_on_their_side_are_refused(faces):
    model = Eigenfaces().fit(faces[0])
    with pytest.raises(InputError, match=r"shape \(23, 28\), but was fitted on \(28, 23\)"):
        model.transform(faces[0].transpose(0, 2, 1))


def test_one_bare_image_is_told_to_come_in_a_list(faces):
    with pytest.raises(InputError, match=r"pass \[image\]"):
        Eigenfaces().fit(faces[0]).transform(faces[0][0])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"information": 0}, "above 0 and at most 1, got 0"),
        ({"information": 80}, "above 0 and at most 1, got 80"),
        ({"information": np.nan}, "got nan"),
        ({"information": "0.8"}, "got '0.8'"),
        ({"n_components": 0.9}, "whole number of at least 1, got 0.9"),
        ({"n_components": 7}, "at most 6 for 6 samples"),
        ({"drop_first": -1}, "at least 0, got -1"),
        ({"drop_first": 5}, "rank, 5, got 5"),
        ({"whiten": "no"}, "True or False"),
    ],
)
def test_bad_settings_are_named(faces, settings, message):
    with pytest.raises(InputError, match=message):
        Eigenfaces(**settings).fit(faces[0][:6])


@pytest.mark.parametrize(
    ("images", "message"),
    [
        ([np.ones((4, 4))], "got 1 sample"),
        ([np.ones((4, 4))] * 3, "are the same"),
        ([np.ones((4, 4)), np.ones((4, 5))], "differ in shape"),
    ],
)
def test_unusable_samples_are_explained(images, message):
    with pytest.raises(InputError, match=message):
        Eigenfaces().fit(images)
