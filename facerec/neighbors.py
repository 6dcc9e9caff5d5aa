"""Exact nearest-neighbour matching as a scikit-learn classifier."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from facerec.errors import InputError
from facerec.estimators.base import ImageEstimator
from facerec.estimators.labels import encode_labels, join_labels
from facerec.maths.matching import Index
from facerec.types import Array


class NearestNeighbor(ClassifierMixin, ImageEstimator):  # type: ignore[misc]
    """Give each probe the label of its nearest training sample; of equally near ones, the first.

    The search is exact, in single precision too. It needs little memory beyond the samples.

    Parameters
    ----------
    metric : "euclidean", "cosine", "manhattan" or "mahalanobis"
        The cosine distance is one minus the cosine. Mahalanobis uses the pseudo-inverse of the
        training samples' covariance.

    Attributes
    ----------
    classes_ : the distinct labels
    n_samples_fit_, n_features_in_ : int
    image_shape_ : the shape of one training image, or None if they came as rows

    Examples
    --------
    >>> model = NearestNeighbor(metric="cosine").fit([[1, 0], [0, 1]], ["Ada", "Grace"])
    >>> model.predict([[5, 1], [1, 2]]).tolist()
    ['Ada', 'Grace']
    """

    def __init__(self, metric: str = "euclidean") -> None:
        self.metric = metric

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Hold `(n, features)` or `(n, height, width)` and their labels. Floats are not copied."""
        self.__dict__.pop("_index", None)
        rows = self._rows(X, reset=True, order="C")
        classes, places = encode_labels(y, len(rows))
        if classes.dtype.kind == "f" and len(classes) == len(rows) and np.any(classes % 1):
            raise InputError("y looks continuous: each sample has a fractional label of its own")
        self._index = Index(rows, self.metric)
        self.classes_, self._places, self.n_samples_fit_ = classes, places, len(rows)
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Return the label `(n,)` of each probe's nearest training sample."""
        indices = self._search(X, 1)[1]
        labels: Array = self.classes_[self._places[indices[:, 0]]]
        return labels

    def kneighbors(
        self, X: ArrayLike, n_neighbors: int = 1, return_distance: bool = True
    ) -> tuple[Array, Array] | Array:
        """Return the distances and indices, both `(n, n_neighbors)`, of the nearest samples."""
        distances, indices = self._search(X, n_neighbors)
        return (distances, indices) if return_distance else indices

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the share of probes that get their own label, whatever kind the labels are."""
        predicted = self._places[self._search(X, 1)[1][:, 0]]
        classes, places = encode_labels(y, len(predicted))
        _, known, given = join_labels(self.classes_, classes)
        weights = None if sample_weight is None else np.asarray(sample_weight)
        return float(np.average(known[predicted] == given[places], weights=weights))

    def _search(self, X: ArrayLike, count: int) -> tuple[Array, Array]:
        check_is_fitted(self)
        return self._index.search(self._rows(X, reset=False), count)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_index")
