"""Eigenfaces as a scikit-learn transformer."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array

from facerec.checks import check_count
from facerec.errors import InputError
from facerec.estimators.base import SubspaceEstimator
from facerec.maths.distances import squared_lengths
from facerec.maths.scatter import Scatter
from facerec.maths.subspace import PrincipalAxes, check_selection, principal_axes
from facerec.types import Array


class Eigenfaces(SubspaceEstimator[PrincipalAxes]):
    """Project images on the leading eigenvectors of their covariance (Turk & Pentland 1991).

    Parameters
    ----------
    information : float, above 0 and at most 1
        Keep the fewest axes whose share of the variance is strictly above this; 1 keeps the rank.
    n_components : int, optional
        Keep this many axes instead, or as many as the rank if that is lower.
    whiten : bool
        Scale each coefficient to variance 1 over the training samples.
    drop_first : int
        Leave out this many leading axes, which mostly hold lighting. `information` and
        `n_components` then apply to the axes that remain.

    Attributes
    ----------
    components_ : (n_components_, features), orthonormal rows; the largest entry of each is positive
    eigenvalues_ : (n_components_,), falling. The covariance is normalised by 1/N, as in the paper
        and OpenCV; scikit-learn's `explained_variance_` is N / (N - 1) times as large.
    explained_variance_ratio_ : (n_components_,), each axis's share of all the variance
    mean_ : (features,)
    n_components_, n_samples_seen_, n_features_in_ : int
    image_shape_ : the shape of one training image, or None if they came as rows

    Examples
    --------
    >>> images = np.random.default_rng(0).random((20, 8, 6))
    >>> model = Eigenfaces(n_components=5).fit(images)
    >>> model.components_.shape, model.transform(images).shape, model.reconstruct(images).shape
    ((5, 48), (20, 5), (20, 8, 6))
    """

    def __init__(
        self,
        information: float = 0.8,
        n_components: int | None = None,
        *,
        whiten: bool = False,
        drop_first: int = 0,
    ) -> None:
        self.information = information
        self.n_components = n_components
        self.whiten = whiten
        self.drop_first = drop_first

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn the axes of `(n, features)` or `(n, height, width)`; `y` is ignored."""
        self._adopt(Scatter.of(self._training_rows(X, reset=True)), solve=True)
        return self

    def partial_fit(self, X: ArrayLike, y: object = None) -> Self:
        """Add a batch of any size. The result is that of one `fit` on all the samples so far."""
        fitted = self.__sklearn_is_fitted__()
        batch = Scatter.of(self._training_rows(X, reset=not fitted))
        self._adopt(self._scatter + batch if fitted else batch, solve=False)
        return self

    @property
    def explained_variance_ratio_(self) -> Array:
        """Each axis's share `(n_components_,)` of all the variance."""
        return self.eigenvalues_ / self._axes.total_variance

    def transform(self, X: ArrayLike) -> Array:
        """Return the coefficients `(n, n_components_)` of the images."""
        coefficients = super().transform(X)
        if self.whiten:
            coefficients /= np.sqrt(self.eigenvalues_)
        return coefficients

    def inverse_transform(self, X: ArrayLike) -> Array:
        """Return the flat images `(n, features)` that have these coefficients."""
        coefficients = check_array(X, dtype=[np.float64, np.float32])
        if coefficients.shape[1] != self.n_components_:
            raise InputError(
                f"expected {self.n_components_} coefficients a row, got {coefficients.shape[1]}"
            )
        scale = np.sqrt(self.eigenvalues_) if self.whiten else 1
        rows: Array = (coefficients * scale) @ self.components_
        rows += self.mean_
        return rows.astype(coefficients.dtype, copy=False)

    def reconstruct(self, X: ArrayLike) -> Array:
        """Return the nearest images in face space, in the shape that `X` has."""
        rows, residuals = self._residuals(X)
        nearest: Array = np.subtract(rows, residuals, out=residuals)
        return nearest.reshape(np.shape(X))

    def distance_from_face_space(self, X: ArrayLike) -> Array:
        """Return each image's Euclidean distance `(n,)` from its reconstruction."""
        residuals = self._residuals(X)[1]
        distances: Array = np.sqrt(squared_lengths(residuals)).astype(residuals.dtype)
        return distances

    def _residuals(self, X: ArrayLike) -> tuple[Array, Array]:
        axes = self._axes
        rows = self._rows(X, reset=False)
        residuals = rows - axes.mean
        residuals -= (residuals @ axes.components.T) @ axes.components
        return rows, residuals.astype(rows.dtype, copy=False)

    def _check_settings(self, features: int) -> None:
        check_selection(self.information, self.n_components)
        check_count("drop_first", self.drop_first, least=0)
        if not isinstance(self.whiten, bool | np.bool_):
            raise InputError(f"whiten must be True or False, got {self.whiten!r}")

    def _solve(self, scatter: Scatter) -> PrincipalAxes:
        if scatter.n_samples == 1:
            raise InputError("Eigenfaces needs at least 2 samples, got 1 sample")
        most = min(scatter.n_samples, scatter.n_features) - self.drop_first
        if self.n_components is not None and self.n_components > most > 0:
            raise InputError(
                f"n_components must be at most {most} for {scatter.n_samples} samples of "
                f"{scatter.n_features} features, got {self.n_components}"
            )
        axes = principal_axes(
            scatter,
            information=self.information,
            n_components=self.n_components,
            skip=self.drop_first,
            whole_spectrum=False,
        )
        if axes.total_variance == 0:
            raise InputError("all the samples are the same, so they have no axes")
        if len(axes.components) == 0:
            raise InputError(
                f"drop_first must be below the samples' rank, {np.count_nonzero(axes.spectrum)}, "
                f"got {self.drop_first}"
            )
        return axes
