"""What the scikit-learn estimators share: image input, and subspaces fitted in batches."""

import math
from abc import ABC, abstractmethod
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from facerec.errors import InputError
from facerec.maths.scatter import Scatter, check_fit_size
from facerec.maths.subspace import Subspace
from facerec.types import Array

Axes = TypeVar("Axes", bound=Subspace)


class ImageEstimator(BaseEstimator):  # type: ignore[misc]
    """An estimator that takes `(n, features)` or `(n, height, width)`."""

    n_features_in_: int
    image_shape_: tuple[int, ...] | None

    def _rows(self, X: Any, *, reset: bool, order: str | None = None, finite: bool = True) -> Array:
        """Validate samples and flatten images. `reset` records their shape for later calls."""
        X = _stacked(X)
        shape = tuple(X.shape[1:]) if len(X.shape) > 2 else None
        if reset:
            self.image_shape_ = shape
        elif shape and self.image_shape_ and shape != self.image_shape_:
            # Equally many pixels would hide a swap of height and width.
            raise InputError(f"got images of shape {shape}, but was fitted on {self.image_shape_}")
        elif X.shape == self.image_shape_ and X.shape[-1] != self.n_features_in_:
            raise InputError(f"got one bare image of shape {X.shape}; pass [image] instead")
        if shape:
            X = np.asarray(X).reshape(X.shape[0], math.prod(shape))
        rows: Array = validate_data(
            self,
            X,
            reset=reset,
            dtype=[np.float64, np.float32],
            order=order,
            ensure_all_finite=finite,
        )
        return rows

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags


class SubspaceEstimator(
    ClassNamePrefixFeaturesOutMixin,  # type: ignore[misc]
    TransformerMixin,  # type: ignore[misc]
    ImageEstimator,
    ABC,
    Generic[Axes],
):
    """A projection that is solved from a `Scatter`: at once by `fit`, else when first needed."""

    _scatter: Scatter
    _solved: Axes | None

    @abstractmethod
    def _solve(self, scatter: Scatter) -> Axes: ...

    @abstractmethod
    def _check_settings(self, features: int) -> None: ...

    def _training_rows(self, X: Any, *, reset: bool) -> Array:
        # The limits are checked before a list is stacked or any copy is made.
        if not isinstance(X, list | tuple) or not X:
            X = _stacked(X)
        shape = X.shape if hasattr(X, "shape") else (len(X), *_stacked(X[0]).shape)
        self._check_settings(math.prod(shape[1:]))
        check_fit_size(math.prod(shape[:1]), math.prod(shape[1:]))
        if reset:
            self.__dict__.pop(
                "_scatter", None
            )  # a failed fit must not leave the old model in place
        return self._rows(X, reset=reset, finite=False)  # Scatter finds NaN for free

    def _adopt(self, scatter: Scatter, *, solve: bool) -> None:
        self._solved = self._solve(scatter) if solve else None
        self._scatter = scatter

    @property
    def _axes(self) -> Axes:
        check_is_fitted(self)
        if self._solved is None:
            self._solved = self._solve(self._scatter)
        return self._solved

    @property
    def components_(self) -> Array:
        return self._axes.components

    @property
    def eigenvalues_(self) -> Array:
        return self._axes.eigenvalues

    @property
    def mean_(self) -> Array:
        return self._axes.mean

    @property
    def n_components_(self) -> int:
        return len(self._axes.components)

    @property
    def n_samples_seen_(self) -> int:
        check_is_fitted(self)
        return self._scatter.n_samples

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    def transform(self, X: ArrayLike) -> Array:
        """Project `(n, features)` or `(n, height, width)` to `(n, n_components_)`."""
        axes = self._axes
        rows = self._rows(X, reset=False)
        return axes.project(rows).astype(rows.dtype, copy=False)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_scatter")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _stacked(X: Any) -> Any:
    """Return something with a shape, leaving data frames their column names."""
    if hasattr(X, "shape"):
        return X
    try:
        return np.asarray(X)
    except ValueError as error:
        raise InputError("the samples differ in shape; resize the images to one size") from error
