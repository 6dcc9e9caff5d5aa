"""Choose and weigh a few candidate classifiers by their held-out scores."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from facerec.types import Array

_MOST_MEMBERS = 8
# Penalties on the weights and their squares. They grow as √n, as a useless candidate's luck does.
_LASSO = 0.4
_RIDGE = 0.7
_BIAS_RIDGE = 0.1


def blend(scores: Array, codes: Array) -> tuple[Array, Array]:
    """Weights (candidates,), none negative and few positive, and a bias for each class.

    The weighted sum of `scores` (candidates, n, classes) plus the biases is a logistic model.
    """
    centred = scores - scores.mean(axis=2, keepdims=True)
    spread = np.sqrt(np.mean(centred**2, axis=(1, 2))) + 1e-30
    standard = centred / spread[:, None, None]
    kept = np.arange(len(scores))
    while True:
        weights, biases = _logistic(standard[kept], codes)
        if np.count_nonzero(weights) <= _MOST_MEMBERS:
            break
        # Dropping a third at a time lets similar candidates pass their weight to one another.
        count = max(_MOST_MEMBERS, 2 * np.count_nonzero(weights) // 3)
        kept = kept[np.argsort(-weights, kind="stable")[:count]]
    result = np.zeros(len(scores))
    result[kept] = weights / spread[kept]
    return result, biases


def _logistic(scores: Array, codes: Array) -> tuple[Array, Array]:
    candidates, count, classes = scores.shape
    # As in Platt scaling, the targets stop short of certainty, so separable data has an optimum.
    doubt = 1 / (count / classes + 2)
    targets = np.eye(classes)[codes] * (1 - doubt) + doubt / classes
    flat = scores.reshape(candidates, count * classes)
    lasso = _LASSO * np.sqrt(count)
    ridges = np.repeat([_RIDGE * np.sqrt(count), _BIAS_RIDGE], [candidates, classes])

    def loss(parameters: Array) -> tuple[float, Array]:
        weights, biases = parameters[:candidates], parameters[candidates:]
        logs = log_softmax((weights @ flat).reshape(count, classes) + biases, axis=1)
        errors = np.exp(logs) - targets
        gradient = np.concatenate([flat @ errors.ravel() + lasso, errors.sum(axis=0)])
        penalty = lasso * weights.sum() + ridges @ parameters**2 / 2
        return penalty - np.sum(targets * logs), gradient + ridges * parameters

    bounds = [(0, None)] * candidates + [(None, None)] * classes
    best = minimize(loss, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds).x
    return best[:candidates], best[candidates:]
