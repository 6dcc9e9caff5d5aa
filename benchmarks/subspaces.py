"""Fitting Eigenfaces and Fisherfaces, beside scikit-learn and OpenCV."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from scipy.linalg import subspace_angles
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from benchmarks.harness import Call, Comparison, Peer, data_folder, require_cv2_face
from facerec import Eigenfaces, Fisherfaces, NearestNeighbor
from facerec.types import Array

INFORMATION = 0.95


def comparisons() -> Iterator[Comparison]:
    require_cv2_face()
    data = data_folder()
    for name, pattern, most, eigen_target, fisher_target in [
        ("ORL", "orl/*/*", 400, 8, 8),
        ("Yale B", "yaleb/*/*/*", 1200, 5, 4),
    ]:
        images, people = _load(sorted(data.glob(pattern))[:most])
        rows = images.reshape(len(images), -1).astype(np.float32)
        size = f"{name}, {len(rows):,} x {rows.shape[1]:,} float32"
        yield _eigenfaces(size, images, rows, people, eigen_target)
        yield _fisherfaces(size, images, rows, people, fisher_target)


def _load(paths: list[Path]) -> tuple[Array, Array]:
    images = np.array([cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in paths])
    return images, np.unique([path.parent.name for path in paths], return_inverse=True)[1]


def _train(create: Any, images: Array, people: Array) -> Any:
    model = create()
    model.train(list(images), people)
    return model


def _eigenfaces(size: str, images: Array, rows: Array, people: Array, target: float) -> Comparison:
    def same_axes(ours: Eigenfaces, components: Array) -> bool:
        return components.shape == ours.components_.shape and bool(
            subspace_angles(ours.components_.T, components.T).max() < 0.01
        )

    # OpenCV has no information threshold, so it is told the number of axes.
    count = Eigenfaces(INFORMATION).fit(rows).n_components_
    create = partial(cv2.face.EigenFaceRecognizer.create, count)
    return Comparison(
        f"Eigenfaces({INFORMATION}).fit: {size}",
        Call("facerec", lambda: Eigenfaces(INFORMATION).fit(rows)),
        [
            Peer(
                Call("scikit-learn PCA", lambda: PCA(INFORMATION).fit(rows), blas=["scipy"]),
                lambda ours, theirs: same_axes(ours, theirs.components_),
                target,
            ),
            Peer(
                Call("cv2.face Eigen", lambda: _train(create, images, people), blas=["opencv"]),
                lambda ours, theirs: same_axes(ours, theirs.getEigenVectors().T),
                100,
            ),
        ],
    )


def _fisherfaces(size: str, images: Array, rows: Array, people: Array, target: float) -> Comparison:
    def same_names(ours: Fisherfaces, axes: Array) -> bool:
        """The three regularise differently: compare whom their axes take each image for."""
        named = []
        for components in (ours.components_, axes.T):
            points = (rows - ours.mean_) @ components.T
            named.append(NearestNeighbor().fit(points[::2], people[::2]).predict(points[1::2]))
        return bool(np.mean(named[0] == named[1]) >= 0.98)

    create = cv2.face.FisherFaceRecognizer.create
    return Comparison(
        f"Fisherfaces().fit: {size}",
        Call("facerec", lambda: Fisherfaces().fit(rows, people)),
        [
            Peer(
                Call(
                    "scikit-learn LDA",
                    lambda: LinearDiscriminantAnalysis().fit(rows, people),
                    blas=["numpy", "scipy"],
                ),
                lambda ours, theirs: same_names(ours, theirs.scalings_),
                target,
            ),
            Peer(
                Call("cv2.face Fisher", lambda: _train(create, images, people), blas=["opencv"]),
                lambda ours, theirs: same_names(ours, theirs.getEigenVectors()),
                30,
            ),
        ],
    )
