"""The estimators behave as scikit-learn's own tools expect."""

from sklearn.utils.estimator_checks import parametrize_with_checks

from facerec import Eigenfaces, Fisherfaces, NearestNeighbor


@parametrize_with_checks(
    [
        Eigenfaces(),
        Eigenfaces(information=1, whiten=True),
        Fisherfaces(),
        Fisherfaces(solver="direct"),
        Fisherfaces(shrinkage=0),
        *map(NearestNeighbor, ["euclidean", "cosine", "manhattan", "mahalanobis"]),
    ]
)
def test_passes_scikit_learns_check(estimator, check):
    check(estimator)
